package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const (
	// pollBackOff is how long the polling of an idle queue takes to reach its longest interval.
	pollBackOff = time.Minute
	// queuesWatch spans two of those intervals, and one of the collections that Go makes by the clock.
	queuesWatch = 2 * time.Minute
)

// upkeep is what an installation takes with nothing to do. Processor time is in percent of one core, and memory in MB.
type upkeep struct {
	server, postgres, git        float64
	serverMemory, postgresMemory float64
}

// BenchmarkIdleQueues takes the number of queues from INTERLOCK_BENCH_QUEUES. Each has a repository of its own.
func BenchmarkIdleQueues(b *testing.B) {
	if _, err := os.Stat("/proc/self/smaps_rollup"); err != nil {
		b.Fatal("processes are measured through Linux's /proc: ", err)
	}
	queues := size(b, "INTERLOCK_BENCH_QUEUES", 1000)
	many, one := installIdleQueues(b, queues), installIdleQueues(b, 1)
	<-time.After(pollBackOff)
	manySince, oneSince := many.meter(b), one.meter(b)
	<-time.After(queuesWatch)
	got, floor := manySince(), oneSince()
	work, beside := fmt.Sprintf("%d idle queues", queues), "1 queue"
	report(b, figure{work + ", server and Postgres", "% of a core", got.server + got.postgres, beside, floor.server + floor.postgres, under(5)})
	report(b, figure{work + ", Postgres alone", "% of a core", got.postgres, beside, floor.postgres, target{}})
	report(b, figure{work: work + ", git's processes", unit: "% of a core", value: got.git})
	report(b, figure{work + ", the server's peak memory", "MB", got.serverMemory, beside, floor.serverMemory, under(300)})
	report(b, figure{work + ", Postgres's memory", "MB", got.postgresMemory, beside, floor.postgresMemory, target{}})
}

func installIdleQueues(b *testing.B, queues int) *installation {
	original, folder := gittest.NewRemote(b), b.TempDir()
	in := install(b, "--runners", "2")
	for i := range queues {
		name := fmt.Sprint("app-", i)
		must(b, os.CopyFS(filepath.Join(folder, name), os.DirFS(original.Path)))
		_, err := in.api.CreateQueue(b.Context(), client.CreateQueueInput{
			Name: name, Repo: filepath.Join(folder, name), Target: "main", Policy: client.PolicyInput{File: new("checks: [{name: test, command: 'true'}]")},
		})
		must(b, err)
	}
	in.awaitQuiet(b)
	return in
}

// meter returns what reads the upkeep from now until it is called. The peak of memory is since the server's start.
func (in *installation) meter(b *testing.B) func() upkeep {
	pid := strconv.Itoa(in.pid)
	lock, err := filepath.Glob(filepath.Join(in.dataDir, "postgres", "*", "*", "postmaster.pid"))
	if must(b, err); len(lock) != 1 {
		b.Fatalf("Postgres has the lock files %v", lock)
	}
	postmaster := strings.Fields(readText(b, lock[0]))[0]
	read := func() (server, postgres, git time.Duration) {
		server, git = processorTimeOf(pid)
		own, reaped := processorTimeOf(postmaster)
		return server, own + reaped + processorTimeBelow(postmaster), git
	}
	began := time.Now()
	serverBefore, postgresBefore, gitBefore := read()
	return func() upkeep {
		server, postgres, git := read()
		share := func(used time.Duration) float64 { return 100 * used.Seconds() / time.Since(began).Seconds() }
		used := upkeep{share(server - serverBefore), share(postgres - postgresBefore), share(git - gitBefore), megabytes(b, pid, "status", "VmHWM"), 0}
		// Postgres's processes share most of their pages, so each counts for its part of those.
		for _, process := range append(childrenOf(postmaster), postmaster) {
			used.postgresMemory += megabytes(b, process, "smaps_rollup", "Pss")
		}
		return used
	}
}

// megabytes reads a size from one of a process's files. It is 0 if the process has ended.
func megabytes(b *testing.B, pid, file, field string) float64 {
	content, _ := os.ReadFile(filepath.Join("/proc", pid, file))
	_, rest, found := strings.Cut(string(content), "\n"+field+":")
	if !found {
		return 0
	}
	kibibytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	must(b, err)
	return kibibytes * 1024 / 1e6
}

func readText(b *testing.B, path string) string {
	content, err := os.ReadFile(path)
	must(b, err)
	return string(content)
}
