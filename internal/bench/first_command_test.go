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
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/scm/git"
	"github.com/interlock-mq/interlock/storage"
)

const (
	shortHistory = 1000
	// sinceSnapshot is how far a queue is past its latest snapshot on average.
	sinceSnapshot = 125
	// Each start adds an event, so there are too few of them to reach the next snapshot.
	starts = 41
)

// realGit looks changes up in a real repository, which stands in for the generated history's.
type realGit struct {
	commands.Git
	remote repo.Remote
}

func (g realGit) Resolve(ctx context.Context, _ repo.Remote, names []string) (repo.CommitID, []repo.Change, error) {
	return g.Git.Resolve(ctx, g.remote, names)
}

// instantGit answers at once, which leaves only the part of the time that a history can bear on.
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
		_, _, err := s.newService(nil).Watch(b.Context(), q.Key)
		must(b, err)
		q.Work(sinceSnapshot)
	}
	remote := gittest.NewRemote(b)
	client, err := git.New(git.Options{Dir: b.TempDir()})
	must(b, err)
	var bytes int
	must(b, s.pool.QueryRow(b.Context(), "SELECT max(octet_length(data)) FROM snapshots").Scan(&bytes))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(bytes)/1e3, "snapshot-kB")
	for name, source := range map[string]commands.Git{"git": realGit{client, remote.Spec()}, "nogit": instantGit{history: s.history.History}} {
		times := map[queue.Key][]time.Duration{}
		for i := range starts {
			for _, key := range []queue.Key{short.Key, s.history.Key} {
				change := fmt.Sprintf("first-%s-%s-%d", name, key.Name, i)
				remote.Branch(change, "main", gittest.Files{change: change})
				times[key] = append(times[key], s.firstCommand(b, source, key, change))
			}
		}
		long, brief := median(times[s.history.Key]), median(times[short.Key])
		b.ReportMetric(long, name+"-long-ms")
		b.ReportMetric(brief, name+"-short-ms")
		b.ReportMetric(long/brief, name+"-x-short")
	}
}

func (s *site) newService(source commands.Git) *commands.Service {
	return commands.New(commands.Options{Log: s.log, Snapshots: storage.NewSnapshots(s.pool), Git: source, Logger: s.logger})
}

func (s *site) firstCommand(b *testing.B, source commands.Git, key queue.Key, change string) time.Duration {
	request := commands.Request{
		Caller: access.Caller{Tenant: key.Tenant, Actor: queuetest.Developer, Role: access.Admin}, IdempotencyKey: uuid.NewString(), Digest: change,
	}
	runtime.GC()
	began := time.Now()
	_, admissions, err := s.newService(source).Enqueue(b.Context(), request, key.Name, commands.Wanted{Changes: []string{change}})
	took := time.Since(began)
	if err != nil || admissions[0].Outcome != queue.Admitted {
		b.Fatalf("%s was not admitted: %v, %v", change, admissions, err)
	}
	return took
}

func median(times []time.Duration) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
