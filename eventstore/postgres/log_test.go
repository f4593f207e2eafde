package postgres

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// open returns a log that never polls, so that a lost wake-up fails the test.
func open(t testing.TB, pool *pgxpool.Pool) *Log {
	t.Helper()
	log := New(pool)
	log.pollInterval = time.Hour
	t.Cleanup(log.Close)
	return log
}

// anotherPool reaches the same database as another process would.
func anotherPool(t testing.TB, pool *pgxpool.Pool, adjust func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config := pool.Config()
	adjust(config)
	other, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(other.Close)
	return other
}

func exec(t testing.TB, pool *pgxpool.Pool, statement string) {
	t.Helper()
	if _, err := pool.Exec(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

func count(t testing.TB, pool *pgxpool.Pool, query string) (n int) {
	t.Helper()
	if err := pool.QueryRow(t.Context(), query).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestContract(t *testing.T) {
	log := open(t, pgtest.Pool(t))
	logtest.RunOnEmpty(t, log)
	logtest.Run(t, log)
}

func TestDatabaseRefusesToChangeEvents(t *testing.T) {
	pool := pgtest.Pool(t)
	log := open(t, pool)
	stream := logtest.NewStream(log, logtest.NewScope(), "a")
	stream.Append(t, 2)
	for _, statement := range []string{
		"UPDATE events SET type = 'other'",
		"DELETE FROM events",
		"TRUNCATE events",
		"INSERT INTO events SELECT * FROM events ON CONFLICT (position) DO UPDATE SET type = 'other'",
		"SET LOCAL session_replication_role = replica; DELETE FROM events",
	} {
		if _, err := pool.Exec(t.Context(), statement); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s: got %v, want a refusal", statement, err)
		}
	}
	logtest.WantEvents(t, logtest.Collect(t, log.ReadAll(t.Context(), eventstore.Start)), stream.Appended())
}

func TestReadsAndFollowersHoldNoConnection(t *testing.T) {
	log := open(t, anotherPool(t, pgtest.Pool(t), func(config *pgxpool.Config) { config.MaxConns = 1 }))
	stream := logtest.NewStream(log, logtest.NewScope(), "a")
	stream.Append(t, 1)
	follower := logtest.Follow(t, log, eventstore.Start, stream.Name)
	for range log.ReadStream(t.Context(), stream.Name, eventstore.NoStream) {
		stream.Append(t, 1)
	}
	for range log.ReadAll(t.Context(), eventstore.Start) {
		stream.Append(t, 1)
	}
	logtest.WantEvents(t, follower.Await(t, 4), stream.Appended())
}

func TestPlansMadeForASmallLogStillServeALargeOne(t *testing.T) {
	pool := anotherPool(t, pgtest.Pool(t), func(config *pgxpool.Config) { config.MaxConns = 1 })
	exec(t, pool, "ALTER TABLE events SET (autovacuum_enabled = off)")
	log := open(t, pool)
	stream := logtest.NewStream(log, logtest.NewScope(), "a")
	useTheEnd := func() {
		position := stream.Append(t, 1)
		logtest.Collect(t, log.ReadStream(t.Context(), stream.Name, eventstore.Revision(len(stream.Appended())-2)))
		logtest.Collect(t, log.ReadAll(t.Context(), logtest.Head(t, log)))
		if _, found, err := log.At(t.Context(), position); err != nil || !found {
			t.Fatalf("At gives %t, %v", found, err)
		}
	}
	rowsVisited := func() int {
		exec(t, pool, "SELECT pg_stat_force_next_flush()")
		return count(t, pool, `SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'events')
			FROM pg_stat_user_tables WHERE relname = 'events'`)
	}
	for range 10 {
		useTheEnd()
	}
	stream.Append(t, 2000)
	before := rowsVisited()
	useTheEnd()
	if visited := rowsVisited() - before; visited == 0 || visited > 50 {
		t.Errorf("using the end of the log visited %d rows, want a few", visited)
	}
}

func TestCloseEndsCallsAndGoroutines(t *testing.T) {
	pool := pgtest.Pool(t)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	log := open(t, pool)
	logtest.NewStream(log, logtest.NewScope(), "a").Append(t, 1)
	err := log.Follow(t.Context(), eventstore.Start, func([]eventstore.Recorded) error {
		awaitListeners(t, pool, 1)
		log.Close()
		return nil
	})
	logtest.WantError(t, err, eventstore.ErrClosed)
	_, err = log.Append(t.Context(), logtest.NewScope(), eventstore.NoStream, logtest.Unsealed(1))
	logtest.WantError(t, err, eventstore.ErrClosed)
	awaitListeners(t, pool, 0)
}

func TestUnmigratedDatabaseIsNotAnOutage(t *testing.T) {
	pool, err := pgxpool.New(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	err = open(t, pool).Follow(t.Context(), eventstore.Start, func([]eventstore.Recorded) error { return nil })
	if errors.Is(err, eventstore.ErrUnavailable) || !strings.Contains(err.Error(), `"events" does not exist`) {
		t.Errorf("got %v, want the missing table named", err)
	}
}
