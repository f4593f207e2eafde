package bench

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// spent is time on the clock and on the processors. On a busy machine only the latter can be compared between runs.
type spent struct{ wall, own, postgres time.Duration }

var processStart = time.Now()

func spentSoFar(b *testing.B) spent {
	used := usage(b)
	return spent{time.Since(processStart), time.Duration(used.Utime.Nano() + used.Stime.Nano()), processorTimeBelow(strconv.Itoa(os.Getpid()))}
}

func (s spent) since(before spent) spent {
	return spent{s.wall - before.wall, s.own - before.own, s.postgres - before.postgres}
}

func (s spent) String() string {
	return fmt.Sprintf("%.2f s, with %.2f s of CPU here and %.2f s in Postgres", s.wall.Seconds(), s.own.Seconds(), s.postgres.Seconds())
}

// processorTimeBelow sums over a process's descendants, living or reaped by one of them. Without /proc it is 0.
func processorTimeBelow(pid string) (total time.Duration) {
	for _, child := range childrenOf(pid) {
		own, reaped := processorTimeOf(child)
		total += own + reaped + processorTimeBelow(child)
	}
	return total
}

func childrenOf(pid string) (all []string) {
	threads, _ := os.ReadDir("/proc/" + pid + "/task")
	for _, thread := range threads {
		children, _ := os.ReadFile("/proc/" + pid + "/task/" + thread.Name() + "/children")
		all = append(all, strings.Fields(string(children))...)
	}
	return all
}

// processorTimeOf gives a process's own time, and that of the children it has reaped. Both are 0 once it has ended.
func processorTimeOf(pid string) (own, reaped time.Duration) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0, 0
	}
	// After the name come eleven other fields, then utime, stime, cutime and cstime.
	_, fields, _ := strings.Cut(string(stat), ") ")
	var times [4]time.Duration
	for i, field := range strings.Fields(fields)[11:15] {
		ticks, _ := strconv.Atoi(field)
		times[i] = time.Duration(ticks) * tick
	}
	return times[0] + times[1], times[2] + times[3]
}

func usage(b *testing.B) (used syscall.Rusage) {
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return used
}

// peakResidentBytes covers the whole life of this process, so also the generation of the history.
func peakResidentBytes(b *testing.B) int64 {
	if runtime.GOOS == "darwin" {
		return usage(b).Maxrss
	}
	return usage(b).Maxrss * 1024
}
