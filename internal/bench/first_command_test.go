package bench

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/storage"
)

const (
	shortHistory = 1000
	// sinceSnapshot is how far a queue is past its latest snapshot on average.
	sinceSnapshot = 125
	// Each start adds an event, so there are too few of them to reach the next snapshot.
	starts = 41
)

// instantGit answers at once. A real fetch would add the same time to both queues, and flatter their ratio.
type instantGit struct {
	commands.Git
	history *queuetest.History
}

func (g instantGit) Resolve(_ context.Context, _ repo.Remote, names []string) (repo.CommitID, []repo.Change, error) {
	return "", []repo.Change{g.history.Change(names[0])}, nil
}

// benchmarkFirstCommand compares the median time that a new Service takes to queue a change, in two queues by turns.
func (s *site) benchmarkFirstCommand(b *testing.B) {
	s.history.Store = queuetest.Into(b, s.log)
	short := s.history.Queue(access.DefaultTenant, "short")
	short.Work(shortHistory - sinceSnapshot)
	for _, q := range []*queuetest.Queue{short, s.history} {
		_, _, err := s.newService().Watch(b.Context(), q.Key)
		must(b, err)
		q.Work(sinceSnapshot)
	}
	var shortTimes, longTimes []time.Duration
	for i := range starts {
		change := fmt.Sprint("first-", i)
		shortTimes, longTimes = append(shortTimes, s.firstCommand(b, short.Key, change)), append(longTimes, s.firstCommand(b, s.history.Key, change))
	}
	var bytes int
	must(b, s.pool.QueryRow(b.Context(), "SELECT max(octet_length(data)) FROM snapshots").Scan(&bytes))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(bytes)/1e3, "snapshot-kB")
	b.ReportMetric(median(longTimes), "long-ms")
	b.ReportMetric(median(shortTimes), "short-ms")
	b.ReportMetric(median(longTimes)/median(shortTimes), "x-short")
	b.Logf("at best: %v with the long history, %v with the short", slices.Min(longTimes), slices.Min(shortTimes))
}

func (s *site) newService() *commands.Service {
	return commands.New(commands.Options{Log: s.log, Snapshots: storage.NewSnapshots(s.pool), Git: instantGit{history: s.history.History}, Logger: s.logger})
}

func (s *site) firstCommand(b *testing.B, key queue.Key, change string) time.Duration {
	request := commands.Request{
		Caller: access.Caller{Tenant: key.Tenant, Actor: queuetest.Developer, Role: access.Admin}, IdempotencyKey: uuid.NewString(), Digest: change,
	}
	runtime.GC()
	began := time.Now()
	_, admissions, err := s.newService().Enqueue(b.Context(), request, key.Name, commands.Wanted{Changes: []string{change}})
	took := time.Since(began)
	if err != nil || admissions[0].Outcome != queue.Admitted {
		b.Fatalf("%s was not admitted: %v, %v", change, admissions, err)
	}
	return took
}

func median(times []time.Duration) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
