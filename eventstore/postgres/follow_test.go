package postgres

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/migrations"
	"github.com/interlock-mq/interlock/server/privatedb"
)

const listeners = "FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle' AND query = '" + listenStatement + "'"

func awaitListeners(t *testing.T, pool *pgxpool.Pool, want int) {
	t.Helper()
	logtest.Eventually(t, "the listeners are as many as wanted", func() bool { return count(t, pool, "SELECT count(*) "+listeners) == want })
}

func TestFollowersShareOneListenerThatReconnects(t *testing.T) {
	pool := pgtest.Pool(t)
	reader, stream := open(t, pool), logtest.NewStream(open(t, pool), logtest.NewScope(), "a")
	var followers []*logtest.Follower
	for range 5 {
		followers = append(followers, logtest.Follow(t, reader, eventstore.Start, stream.Name))
	}
	for range 3 {
		for range 2 {
			stream.Append(t, 2)
			for _, follower := range followers {
				logtest.WantEvents(t, follower.Await(t, len(stream.Appended())), stream.Appended())
			}
			awaitListeners(t, pool, 1)
		}
		exec(t, pool, "SELECT pg_terminate_backend(pid) "+listeners)
	}
}

func TestPollingFindsEventsThatNobodyAnnounced(t *testing.T) {
	pool := pgtest.Pool(t)
	log := open(t, pool)
	log.pollInterval = 10 * time.Millisecond
	follower := logtest.Follow(t, log, eventstore.Start, eventstore.StreamPrefix)
	awaitListeners(t, pool, 1)
	for stored := range 3 {
		exec(t, pool, "INSERT INTO events SELECT count(*) + 1, count(*), gen_random_uuid(), 'interlock-a', 't', '', '' FROM events")
		follower.Await(t, stored+1)
	}
}

func TestCatchingUpReadsLargeButBoundedBatches(t *testing.T) {
	for name, test := range map[string]struct{ appends, events, padding, wantLargest int }{
		"by count": {appends: 5, events: 1024, wantLargest: pageEventsMax},
		"by size":  {appends: 12, events: 1, padding: pageBytesMax / 8, wantLargest: 8},
	} {
		log := open(t, pgtest.Pool(t))
		stream := logtest.NewStream(log, logtest.NewScope(), "a")
		stream.Padding = test.padding
		var head eventstore.Position
		for range test.appends {
			head = stream.Append(t, test.events)
		}
		var sizes []int
		caughtUp := errors.New("caught up")
		err := log.Follow(t.Context(), eventstore.Start, func(batch []eventstore.Recorded) error {
			if sizes = append(sizes, len(batch)); batch[len(batch)-1].Position == head {
				return caughtUp
			}
			return nil
		})
		logtest.WantError(t, err, caughtUp)
		if slices.Max(sizes) != test.wantLargest {
			t.Errorf("%s: got batches of %v, want at most %d", name, sizes, test.wantLargest)
		}
	}
}

func TestFollowStopsWhenARestoreReusesItsPosition(t *testing.T) {
	pool := pgtest.Pool(t)
	log := open(t, pool)
	logtest.NewStream(log, logtest.NewScope(), "lost").Append(t, 1)
	err := log.Follow(t.Context(), eventstore.Start, func(batch []eventstore.Recorded) error {
		if len(batch) > 1 {
			return errors.New("the follower went on")
		}
		exec(t, pool, "DROP TRIGGER events_are_permanent ON events; TRUNCATE events")
		logtest.NewStream(log, logtest.NewScope(), "new").Append(t, 3)
		return nil
	})
	logtest.WantError(t, err, eventstore.ErrUnknownPosition)
}

func TestKilledConnectionsLoseNothing(t *testing.T) {
	admin := pgtest.Pool(t)
	pool := anotherPool(t, admin, func(config *pgxpool.Config) { config.ConnConfig.RuntimeParams["application_name"] = "victim" })
	logtest.Churn(t, []eventstore.Log{open(t, pool), open(t, pool)}, func() {
		for range 10 {
			exec(t, admin, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'victim'")
			before := count(t, admin, "SELECT count(*) FROM events")
			logtest.Eventually(t, "writing goes on", func() bool { return count(t, admin, "SELECT count(*) FROM events") > before+20 })
		}
	})
}

func TestRestartLosesNothing(t *testing.T) {
	database := startRestartable(t)
	log := open(t, database.pool)
	logtest.Churn(t, []eventstore.Log{log, open(t, database.pool)}, func() {
		database.stop(t)
		_, err := log.Append(t.Context(), logtest.NewScope(), eventstore.NoStream, logtest.Unsealed(1))
		logtest.WantError(t, err, eventstore.ErrUnavailable)
		_, err = logtest.Drain(log.ReadAll(t.Context(), eventstore.Start))
		logtest.WantError(t, err, eventstore.ErrUnavailable)
		_, err = log.Head(t.Context())
		logtest.WantError(t, err, eventstore.ErrUnavailable)
		database.start(t)
	})
}

// restartable is a Postgres of one test's own, which really flushes to disk.
type restartable struct {
	dir    string
	server *privatedb.Server
	pool   *pgxpool.Pool
}

func startRestartable(t testing.TB) *restartable {
	t.Helper()
	dir, err := os.MkdirTemp("", "interlock-log-") //nolint:usetesting // The test's own folder is too deep for a socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	database := &restartable{dir: dir}
	database.start(t)
	t.Cleanup(func() { database.stop(t) })
	if database.pool, err = pgxpool.New(context.Background(), database.server.URL()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.pool.Close)
	if err := migrations.Apply(t.Context(), database.pool); err != nil {
		t.Fatal(err)
	}
	return database
}

func (r *restartable) start(t testing.TB) {
	t.Helper()
	server, err := privatedb.Start(context.Background(), privatedb.Options{Dir: r.dir})
	if err != nil {
		t.Fatal(err)
	}
	r.server = server
}

func (r *restartable) stop(t testing.TB) {
	t.Helper()
	if err := r.server.Stop(context.Background()); err != nil {
		t.Error(err)
	}
}
