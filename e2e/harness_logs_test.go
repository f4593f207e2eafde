package e2e

import (
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/eventstore/postgres"
)

// realEventStore admits one story at a time: two servers on one log would replace each other's admin token, and
// work on each other's queues.
var realEventStore sync.Mutex

// onBothLogs tells a story, in parallel with others, on the Postgres log and on EventStoreDB. A real EventStoreDB
// keeps the queues and tokens of earlier stories, so a story must make its names with unique.
func onBothLogs(t *testing.T, story func(t *testing.T, s *server), options ...option) {
	t.Parallel()
	on := func(name string, eventstoreURL func(*testing.T) string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, start(t, append(slices.Clone(options), withEventStore(eventstoreURL(t)))...))
		})
	}
	on("postgres", func(*testing.T) string { return "" })
	on("esdb", func(t *testing.T) string { return esdbtest.Start(t).URL() })
	if url := os.Getenv("INTERLOCK_TEST_ESDB_URL"); url != "" {
		on("real esdb", func(t *testing.T) string {
			realEventStore.Lock()
			t.Cleanup(realEventStore.Unlock)
			return url
		})
	}
}

// database connects to the server's Postgres, which must not be the private one. The caller closes it.
func (s *server) database() *pgxpool.Pool {
	s.t.Helper()
	pool, err := pgxpool.New(s.t.Context(), s.databaseURL)
	must(s.t, err)
	return pool
}

// events reads the whole log from its store, without the server.
func (s *server) events() (events []eventstore.Recorded) {
	s.t.Helper()
	var log interface {
		eventstore.Log
		Close()
	}
	if s.eventstoreURL == "" {
		pool := s.database()
		defer pool.Close()
		log = postgres.New(pool)
	} else {
		var err error
		log, err = esdb.Open(s.eventstoreURL, nil)
		must(s.t, err)
	}
	defer log.Close()
	for event, err := range log.ReadAll(s.t.Context(), eventstore.Start) {
		must(s.t, err)
		events = append(events, event)
	}
	return events
}
