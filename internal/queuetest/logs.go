package queuetest

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/eventstore/postgres"
	"github.com/interlock-mq/interlock/internal/pgtest"
)

// PostgresLog opens the log in a database until the test ends.
func PostgresLog(t testing.TB, pool *pgxpool.Pool) eventstore.Log {
	log := postgres.New(pool)
	t.Cleanup(log.Close)
	return log
}

// ESDBLog opens the log in a test server until the test ends.
func ESDBLog(t testing.TB, server *esdbtest.Server) eventstore.Log {
	t.Helper()
	log, err := esdb.Open(server.URL(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(log.Close)
	return log
}

// OnBothLogs runs a test once for each kind of log, in parallel, with an empty log and a migrated database.
func OnBothLogs(t *testing.T, test func(*testing.T, *pgxpool.Pool, eventstore.Log)) {
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		pool := pgtest.Pool(t)
		test(t, pool, PostgresLog(t, pool))
	})
	t.Run("esdb", func(t *testing.T) {
		t.Parallel()
		test(t, pgtest.Pool(t), ESDBLog(t, esdbtest.Start(t)))
	})
}
