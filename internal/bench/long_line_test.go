package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/scm/git"
)

const (
	shortLine = 100
	// lineRounds make enough events to include a snapshot.
	lineRounds = 151
	lineQueue  = "app"
	// silentCheck never reports, so the train fills its slots and the rest wait.
	silentCheck = "checks: [{name: ci, external: true}]\n"
)

// waitingLine is a server with one queue, whose items are each a branch of its repository.
type waitingLine struct {
	*installation
	remote *gittest.Remote
}

// BenchmarkLongLine takes its sizes from INTERLOCK_BENCH_ITEMS and INTERLOCK_BENCH_EVENTS.
func BenchmarkLongLine(b *testing.B) {
	items, events := size(b, "INTERLOCK_BENCH_ITEMS", 10_000), longHistory(b)
	long, short := newWaitingLine(b, items, events), newWaitingLine(b, shortLine, shortHistory)
	compare := func(work string, goal target, timed func(l waitingLine, round int) time.Duration) {
		var longTimes, shortTimes []time.Duration
		for round := range lineRounds {
			longTimes, shortTimes = append(longTimes, timed(long, round)), append(shortTimes, timed(short, round))
		}
		work, beside := fmt.Sprintf("%s with %d items and %d events", work, items, events), fmt.Sprintf("with %d items", shortLine)
		report(b, figure{work + ", median", "ms", median(longTimes), beside, median(shortTimes), goal})
		report(b, figure{work + ", slowest", "ms", percentile(longTimes, 100), beside, percentile(shortTimes, 100), target{}})
	}
	dashboard := func(operations ...string) func(waitingLine, int) time.Duration {
		var requests [][]byte
		for _, name := range operations {
			requests = append(requests, operationRequest(b, "web/operations", name, lineQueue))
		}
		return func(l waitingLine, _ int) time.Duration {
			began := time.Now()
			for _, request := range requests {
				l.mustAnswer(b, request)
			}
			return time.Since(began)
		}
	}
	compare("The queue page", atMostTimes(2), dashboard("ShowQueue", "ShowTrain"))
	compare("The list of queues", target{}, dashboard("ListQueues"))
	compare("A bare git ls-remote", target{}, func(l waitingLine, _ int) time.Duration {
		began := time.Now()
		l.remote.Git("ls-remote", "--heads", "--tags", l.remote.Path)
		return time.Since(began)
	})
	compare("Enqueue", atMostTimes(2), func(l waitingLine, round int) time.Duration { return l.timeEnqueue(b, fmt.Sprint("timed-", round)) })
}

func newWaitingLine(b *testing.B, items, events int) waitingLine {
	s, remote := newSite(b), gittest.NewRemote(b)
	prober, err := git.New(git.Options{Dir: b.TempDir()})
	must(b, err)
	found, err := prober.Probe(b.Context(), remote.Spec())
	must(b, err)
	s.copyIn(b, generate(b, func(history *queuetest.History) {
		// Every history ends with the same recent work. An event takes less than this on average.
		startOf := func(events int) time.Time {
			return time.Now().UTC().Truncate(time.Second).Add(-time.Duration(events) * 11 * time.Second)
		}
		history.Now = startOf(events)
		q := history.QueueOn(lineQueue, remote.Spec(), found)
		q.Work(events - shortHistory)
		history.Now = startOf(shortHistory)
		q.Work(shortHistory)
		q.WindUp(found.Head)
	}))
	l := waitingLine{install(b, "--database-url", s.pool.Config().ConnString()), remote}
	// The default limit would defer the item that is timed.
	rules := client.PolicyInput{File: new(silentCheck + "limits: {waiting: 20000}")}
	_, err = l.api.SetPolicy(b.Context(), client.SetPolicyInput{Queue: lineQueue, Policy: rules})
	must(b, err)
	l.fill(b, items)
	return l
}

// fill returns once so many new changes are in line, and the train has stopped growing.
func (l waitingLine) fill(b *testing.B, items int) {
	var stream strings.Builder
	changes, head := make([]string, items), l.remote.Head()
	for i := range changes {
		changes[i] = fmt.Sprint("waiting-", i)
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Developer <developer@example.com> 1700000000 +0000\ndata <<END\nAdd %[1]s\nEND\n"+
			"from %s\nM 100644 inline %[1]s\ndata <<END\n%[1]s\nEND\n", changes[i], head)
	}
	l.remote.GitWithInput(stream.String(), "fast-import", "--quiet")
	// A forge keeps its refs packed.
	l.remote.Git("pack-refs", "--all")
	for part := range slices.Chunk(changes, queue.MaxChangesPerRequest) {
		_, err := l.api.Enqueue(b.Context(), client.EnqueueInput{Queue: lineQueue, Changes: part})
		must(b, err)
	}
	l.awaitQuiet(b)
	shown, err := l.api.Queue(b.Context(), lineQueue)
	if must(b, err); shown.Depth != items || shown.SlotsInUse == 0 {
		b.Fatalf("%d of %d items are in line, and %d slots in use", shown.Depth, items, shown.SlotsInUse)
	}
}

// awaitQuiet returns once the log has not grown for longer than a poll of the remote takes to come.
func (in *installation) awaitQuiet(b *testing.B) {
	var last string
	for range time.Tick(5 * time.Second) {
		end, err := in.api.LogEnd(b.Context())
		if must(b, err); end == last {
			return
		}
		last = end
	}
}

// timeEnqueue queues a branch that the server has not seen, and then removes it, so that the line keeps its length.
func (l waitingLine) timeEnqueue(b *testing.B, change string) time.Duration {
	l.remote.Branch(change, "main", gittest.Files{change: change})
	began := time.Now()
	answer, err := l.api.Enqueue(b.Context(), client.EnqueueInput{Queue: lineQueue, Changes: []string{change}})
	took := time.Since(began)
	if err != nil || answer.Admissions[0].Outcome != client.AdmissionOutcomeAdmitted {
		b.Fatalf("%s was not admitted: %+v, %v", change, answer, err)
	}
	_, err = l.api.RemoveItem(b.Context(), client.RemoveItemInput{Queue: lineQueue, Item: change})
	must(b, err)
	l.remote.DeleteBranch(change)
	return took
}

func percentile(times []time.Duration, percent int) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[(len(times)*percent+99)/100-1].Seconds() * 1000
}
