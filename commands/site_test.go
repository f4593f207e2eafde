package commands

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	must    = queuetest.Must
	admin   = access.Caller{Tenant: access.DefaultTenant, Actor: "admin", Role: access.Admin}
	mainKey = queue.Key{Tenant: admin.Tenant, Name: "main"}
)

// site is a log and a database that outlast any number of Services.
type site struct {
	t    *testing.T
	pool *pgxpool.Pool
	log  eventstore.Log
}

func onBothLogs(t *testing.T, test func(*testing.T, site)) {
	t.Parallel()
	queuetest.OnBothLogs(t, func(t *testing.T, pool *pgxpool.Pool, log eventstore.Log) { test(t, site{t, pool, log}) })
}

func onPostgres(t *testing.T) site {
	t.Parallel()
	pool := pgtest.Pool(t)
	return site{t, pool, queuetest.PostgresLog(t, pool)}
}

// restlessGit finds a new revision whenever a branch is looked up, so a request that is decided twice shows.
type restlessGit struct{ Git }

func newCommit() repo.CommitID { return repo.CommitID(fmt.Sprintf("%x", rand.Text()[:20])) }

func (restlessGit) Probe(_ context.Context, remote repo.Remote) (repo.Probe, error) {
	return repo.Probe{Identity: "localhost" + remote.URL, Head: newCommit()}, nil
}

func (restlessGit) Resolve(_ context.Context, _ repo.Remote, names []string) (head repo.CommitID, changes []repo.Change, err error) {
	for _, name := range names {
		revision := newCommit()
		changes = append(changes, repo.Change{Name: name, Ref: repo.BranchRef(name), Revision: revision, Commits: []repo.CommitID{revision}})
	}
	return "", changes, nil
}

func (s site) start() *Service {
	return New(Options{Log: s.log, Snapshots: storage.NewSnapshots(s.pool), Git: restlessGit{}, Logger: slog.New(slog.DiscardHandler)})
}

// startWithQueue starts a Service and has it create the queue main.
func (s site) startWithQueue() *Service {
	service := s.start()
	must(s.t, s.create(service, "main"))
	return service
}

// create asks for a queue. All have the same target.
func (s site) create(service *Service, name string) error {
	rules := policy.Amendment{File: new("mode: serial\nretries: {infrastructure: 0}"), Checks: []policy.Check{{Name: "unit", Command: "make test"}}}
	_, err := service.Create(s.t.Context(), Request{Caller: admin}, NewQueue{Name: name, URL: "/app", Target: "main", Policy: rules})
	return err
}

func (s site) enqueue(service *Service, key string, changes ...string) (QueueOutcome, error) {
	request := Request{Caller: admin, IdempotencyKey: key, Digest: fmt.Sprint(changes)}
	outcome, _, err := service.Enqueue(s.t.Context(), request, "main", Wanted{Changes: changes})
	return outcome, err
}

func (s site) operate(service *Service, key string, state queue.OperationalState) (QueueOutcome, error) {
	request := Request{Caller: admin, IdempotencyKey: key, Digest: string(state)}
	return service.Operate(s.t.Context(), request, "main", queue.Operate{State: state, Reason: "a test"})
}

// fill queues enough changes to cause a snapshot.
func (s site) fill(service *Service) {
	changes := make([]string, snapshotInterval)
	for i := range changes {
		changes[i] = fmt.Sprint("filler-", i)
	}
	_, err := s.enqueue(service, "", changes...)
	must(s.t, err)
}

func (s site) wantStored(name string, want int) {
	s.t.Helper()
	got := 0
	for _, stored := range logtest.Collect(s.t, s.log.ReadAll(s.t.Context(), eventstore.Start)) {
		if stored.Type == name {
			got++
		}
	}
	if got != want {
		s.t.Fatalf("the log has %d of %s, want %d", got, name, want)
	}
}

// meddledLog passes each append through a function, which may call the log's own.
type meddledLog struct {
	eventstore.Log
	meddle func(stream string, store func() error) error
}

func (l meddledLog) Append(ctx context.Context, stream string, expected eventstore.Revision, events []eventstore.Event) (position eventstore.Position, err error) {
	err = l.meddle(stream, func() (err error) {
		position, err = l.Log.Append(ctx, stream, expected, events)
		return err
	})
	if err != nil {
		return eventstore.Start, err
	}
	return position, nil
}

func (s site) meddling(meddle func(stream string, store func() error) error) site {
	s.log = meddledLog{s.log, meddle}
	return s
}
