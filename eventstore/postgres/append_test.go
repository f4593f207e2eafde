package postgres

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	concpool "github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/pgtest"
)

// holdOpenAppend leaves another writer's append uncommitted until the returned function is called.
func holdOpenAppend(t *testing.T, pool *pgxpool.Pool) (commit func()) {
	t.Helper()
	tx, err := pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = tx.Exec(t.Context(), `SELECT append_events('{interlock-slow}', '{-1}', '{1}', ARRAY[gen_random_uuid()], '{t}', '{d}', '{m}')`)
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		if err := tx.Commit(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func awaitBlockedWriter(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	logtest.Eventually(t, "a writer waits for the lock", func() bool {
		return count(t, pool, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'") == 1
	})
}

func TestAppendsBehindASlowOneComeAfterItAndShareTransactions(t *testing.T) {
	const writers = 40
	pool := pgtest.Pool(t)
	log, scope, commitSlow := open(t, pool), logtest.NewScope(), holdOpenAppend(t, pool)
	appends := concpool.New().WithContext(t.Context())
	for i := range writers {
		appends.Go(func(ctx context.Context) error {
			_, err := log.Append(ctx, scope+strconv.Itoa(i), eventstore.NoStream, logtest.Unsealed(1))
			return err
		})
	}
	awaitBlockedWriter(t, pool)
	if head := logtest.Head(t, log); head != eventstore.Start {
		t.Errorf("%s is visible before the earlier append", head)
	}
	commitSlow()
	if err := appends.Wait(); err != nil {
		t.Fatal(err)
	}
	if all := logtest.Collect(t, log.ReadAll(t.Context(), eventstore.Start)); len(all) != 1+writers || all[0].Stream != "interlock-slow" {
		t.Errorf("got %d events, first on %s", len(all), all[0].Stream)
	}
	if transactions := count(t, pool, "SELECT count(DISTINCT xmin::text) FROM events"); transactions > writers/2 {
		t.Errorf("%d appends took %d transactions", writers, transactions)
	}
}

func TestEachAppendOfAGroupHasItsOwnOutcome(t *testing.T) {
	log, stream, first := open(t, pgtest.Pool(t)), logtest.NewScope(), logtest.Unsealed(2)
	group := []*pendingAppend{
		{expected: eventstore.NoStream, events: first},
		{expected: eventstore.NoStream, events: logtest.Unsealed(3)},
		{expected: 1, events: logtest.Unsealed(1)},
		{expected: eventstore.NoStream, events: first},
	}
	for _, pending := range group {
		pending.stream, pending.done = stream, make(chan struct{})
	}
	log.commit(t.Context(), group)

	stored := logtest.Collect(t, log.ReadStream(t.Context(), stream, eventstore.NoStream))
	if len(stored) != 3 || stored[2].ID != group[2].events[0].ID {
		t.Fatalf("got %v, want the first and third appends", stored)
	}
	logtest.WantError(t, group[1].err, eventstore.ErrConflict)
	for i, revision := range map[int]int{0: 1, 2: 2, 3: 1} {
		if group[i].err != nil || group[i].position != stored[revision].Position {
			t.Errorf("append %d gave %s, %v, want %s", i, group[i].position, group[i].err, stored[revision].Position)
		}
	}
}

func TestCancelledAppendReturnsAtOnceAndHarmsNoOther(t *testing.T) {
	pool := pgtest.Pool(t)
	log, scope, commitSlow := open(t, pool), logtest.NewScope(), holdOpenAppend(t, pool)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	impatient, patient, events := concpool.New().WithErrors(), concpool.New().WithErrors(), logtest.Unsealed(2)
	impatient.Go(func() error {
		_, err := log.Append(ctx, scope+"impatient", eventstore.NoStream, events)
		return err
	})
	awaitBlockedWriter(t, pool)
	patient.Go(func() error {
		_, err := log.Append(t.Context(), scope+"patient", eventstore.NoStream, logtest.Unsealed(1))
		return err
	})
	cancel()
	logtest.WantError(t, impatient.Wait(), context.Canceled)
	commitSlow()
	_, err := log.Append(t.Context(), scope+"impatient", eventstore.NoStream, events)
	if err := errors.Join(err, patient.Wait()); err != nil {
		t.Fatal(err)
	}
	if stored := count(t, pool, "SELECT count(*) FROM events"); stored != 4 {
		t.Errorf("got %d events, want 4", stored)
	}
}

func TestCommitIsSynchronousWhateverTheSessionSays(t *testing.T) {
	pool := pgtest.Pool(t)
	exec(t, pool, `CREATE TABLE seen (setting text);
		CREATE FUNCTION note_setting() RETURNS trigger LANGUAGE plpgsql AS
			$$ BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_setting()`)
	for session, want := range map[string]string{"off": "on", "local": "on", "remote_apply": "remote_apply"} {
		lax := anotherPool(t, pool, func(config *pgxpool.Config) { config.ConnConfig.RuntimeParams["synchronous_commit"] = session })
		logtest.NewStream(open(t, lax), logtest.NewScope(), "a").Append(t, 1)
		var got string
		if err := pool.QueryRow(t.Context(), "DELETE FROM seen RETURNING setting").Scan(&got); err != nil || got != want {
			t.Errorf("a session with %s committed with %q, %v, want %s", session, got, err, want)
		}
	}
}

func TestProcessesShareOneOrderAtAnyDefaultIsolation(t *testing.T) {
	pool := pgtest.Pool(t)
	strict := anotherPool(t, pool, func(config *pgxpool.Config) {
		config.ConnConfig.RuntimeParams["default_transaction_isolation"] = "repeatable read"
	})
	logtest.Churn(t, []eventstore.Log{open(t, pool), open(t, strict), open(t, strict)}, func() {})
}

func BenchmarkAppend(b *testing.B) {
	pool := startRestartable(b).pool
	for _, writers := range []int{1, 8, 64} {
		b.Run("writers="+strconv.Itoa(writers), func(b *testing.B) {
			log, scope, running := open(b, pool), logtest.NewScope(), concpool.New().WithContext(b.Context())
			var started atomic.Int64
			for i := range writers {
				stream := logtest.NewStream(log, scope, strconv.Itoa(i))
				stream.Padding = 200
				running.Go(func(ctx context.Context) (err error) {
					for err == nil && started.Add(1) <= int64(b.N) {
						_, err = stream.TryAppend(ctx, 2)
					}
					return err
				})
			}
			if err := running.Wait(); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "appends/s")
		})
	}
}
