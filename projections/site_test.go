package projections

import (
	"context"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const tenant = access.DefaultTenant

var (
	must, wantSame, wantFault = queuetest.Must, queuetest.WantSame, queuetest.WantFault

	everything = Page{Size: 1000}
)

// site is a log and a database that outlast any number of projectors.
type site struct {
	t       *testing.T
	pool    *pgxpool.Pool
	log     eventstore.Log
	history *queuetest.History
	logged  *transcript
}

func newSite(t *testing.T, pool *pgxpool.Pool, log eventstore.Log) *site {
	return &site{t, pool, log, queuetest.New(t, 1, queuetest.Into(t, log)), &transcript{}}
}

func onBothLogs(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	queuetest.OnBothLogs(t, func(t *testing.T, pool *pgxpool.Pool, log eventstore.Log) { test(t, newSite(t, pool, log)) })
}

func newPostgresSite(t *testing.T) *site {
	pool := pgtest.Pool(t)
	return newSite(t, pool, queuetest.PostgresLog(t, pool))
}

func onPostgres(t *testing.T) *site {
	t.Parallel()
	return newPostgresSite(t)
}

func (s *site) options() Options {
	return Options{Pool: s.pool, Log: s.log, Snapshots: storage.NewSnapshots(s.pool), Logger: slog.New(slog.NewTextHandler(s.logged, nil))}
}

// background runs work until stop is called or the test ends.
func (s *site) background(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running conc.WaitGroup
	running.Go(func() { work(ctx) })
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

// running is a projector at work.
type running struct {
	Reader
	site *site
	stop func()
}

// start runs a projector whose rebuilds take many batches, even of a short history.
func (s *site) start(changes ...func(*Projector)) running {
	projector := New(s.options())
	projector.eventsPerBatch = 20
	for _, change := range changes {
		change(projector)
	}
	return running{projector.Reader(nil), s, s.background(projector.Run)}
}

func (s *site) head() Position { return logtest.Head(s.t, s.log) }

func (s *site) stored() []eventstore.Recorded {
	return logtest.Collect(s.t, s.log.ReadAll(s.t.Context(), eventstore.Start))
}

func (s *site) exec(statement string) {
	s.t.Helper()
	_, err := s.pool.Exec(s.t.Context(), statement)
	must(s.t, err)
}

func (s *site) column(statement string) []string {
	s.t.Helper()
	found, _ := s.pool.Query(s.t.Context(), statement)
	values, err := pgx.CollectRows(found, pgx.RowTo[string])
	must(s.t, err)
	return values
}

// rows has every cell of every live table.
func (s *site) rows() map[string][]string {
	s.t.Helper()
	tables := map[string][]string{}
	for _, p := range all {
		l := p.frame()
		tables[l.name] = s.column("SELECT row_to_json(t)::text FROM " + l.qualified(live) + " t ORDER BY " + l.keyColumns())
	}
	return tables
}

// wantRowsOfAReplay compares the live tables with what a lone, undisturbed projector makes of the log.
func (s *site) wantRowsOfAReplay() {
	s.t.Helper()
	fresh := newSite(s.t, pgtest.Pool(s.t), s.log)
	fresh.start(func(p *Projector) { p.eventsPerBatch = batchEvents }).settle().stop()
	wantSame(s.t, "the rows", s.rows(), fresh.rows())
}

func (r running) awaitAll(what string, holds func(Status) bool) {
	r.site.t.Helper()
	logtest.Eventually(r.site.t, what, func() bool {
		statuses, _ := r.Status()
		return !slices.ContainsFunc(statuses, func(status Status) bool { return !holds(status) })
	})
}

func (r running) status(name string) Status {
	status, _ := r.board.status(name)
	return status
}

// follow waits until the live tables have the whole log.
func (r running) follow() {
	r.site.t.Helper()
	head := r.site.head()
	r.awaitAll("the live tables reach the head", func(status Status) bool {
		must(r.site.t, r.Stopped())
		return status.Condition == Following && status.Position == head
	})
}

// settle also waits until no rebuild is left.
func (r running) settle() running {
	r.site.t.Helper()
	r.follow()
	r.awaitAll("every rebuild has ended", func(status Status) bool { return status.Rebuild == nil })
	return r
}

func (r running) replay(names ...string) []Status {
	r.site.t.Helper()
	begun, err := r.Replay(r.site.t.Context(), names)
	must(r.site.t, err)
	return begun
}

func (r running) itemsOf(key queue.Key) ([]Row[*queue.Item], error) {
	listing, err := r.Items(r.site.t.Context(), View{Key: key}, ItemFilter{}, everything)
	return listing.Rows, err
}

func (r running) wantItems(q *queuetest.Queue) {
	r.site.t.Helper()
	if found, err := r.itemsOf(q.Key); err != nil || len(found) != q.State.ItemCount {
		r.site.t.Fatalf("got %d items, want %d: %v", len(found), q.State.ItemCount, err)
	}
}

// transcript is what projectors have logged.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(line)
}

func (t *transcript) has(words string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Contains(t.text.String(), words)
}

// gate is a log whose ReadAll waits, until it is opened, before the first event after a position.
// That holds up a rebuild, and no follower.
type gate struct {
	eventstore.Log
	after  Position
	opened chan struct{}
	// starts has the position that each read began after.
	starts chan Position
}

func (s *site) gate(after Position) gate {
	return gate{s.log, after, make(chan struct{}), make(chan Position, 100)}
}

func (g gate) install(p *Projector) { p.ports.Log = g }

func (g gate) open() { close(g.opened) }

func (g gate) ReadAll(ctx context.Context, after Position) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		g.starts <- after
		for stored, err := range g.Log.ReadAll(ctx, after) {
			if stored.Position.Compare(g.after) > 0 {
				select {
				case <-g.opened:
				case <-ctx.Done():
					err = ctx.Err()
				}
			}
			if !yield(stored, err) || err != nil {
				return
			}
		}
	}
}
