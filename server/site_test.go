package server_test

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/servertest"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
)

func TestMain(m *testing.M) {
	// These tests mostly wait.
	_ = flag.Set("test.parallel", "4")
	pgtest.Main(m)
}

// patience ends a wait that has failed. No passing test comes near it.
const patience = 2 * time.Minute

// site is a real server and a repository. Its requests are the admin's.
type site struct {
	caller
	config  server.Config
	remote  *gittest.Remote
	logPath string
	// database connects when it is first used.
	database *pgxpool.Pool
	// stop returns once the server has stopped.
	stop func()
}

func newConfig(t *testing.T) server.Config {
	return server.Config{
		DataDir: t.TempDir(), Listen: "127.0.0.1:0", DatabaseURL: pgtest.URL(t),
		PollInterval: 250 * time.Millisecond, Logger: slog.New(slog.DiscardHandler),
	}
}

func newSite(t *testing.T) *site { return startSite(t, newConfig(t)) }

func startSite(t *testing.T, config server.Config) *site {
	t.Helper()
	s := &site{config: config, remote: gittest.NewRemote(t), logPath: filepath.Join(t.TempDir(), "server.log")}
	log, err := os.Create(s.logPath)
	check(t, err)
	t.Cleanup(func() { check(t, log.Close()) })
	s.database, err = pgxpool.New(t.Context(), config.DatabaseURL)
	check(t, err)
	t.Cleanup(s.database.Close)
	config.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	url, stop := servertest.Start(t, config)
	s.stop = stop
	t.Cleanup(stop)
	token, err := datadir.Dir(config.DataDir).ReadAdminToken()
	check(t, err)
	s.caller = caller{t, url, token}
	return s
}

// logged is all that the server has written to its own log.
func (s *site) logged() string {
	written, err := os.ReadFile(s.logPath)
	check(s.t, err)
	return string(written)
}

// sql runs a statement behind the server's back, and returns its first column.
func sql[T any](s *site, statement string) []T {
	s.t.Helper()
	rows, _ := s.database.Query(s.t.Context(), statement)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	check(s.t, err)
	return values
}

// head is the position of the log's last event.
func (s *site) head() int { return sql[int](s, "SELECT max(position) FROM events")[0] }

// storedAfter names the events after a position, without those that the server raises in its own time, by watching the repository or taking a queue over.
func (s *site) storedAfter(position int) []string {
	const watching = `^(repository|mirror|commit|branch|tag|pipeline|verdict|owner)\.`
	return sql[string](s, fmt.Sprintf("SELECT type FROM events WHERE position > %d AND type !~ '%s' ORDER BY position", position, watching))
}

// storesNothing fails if the log grows by act.
func (s *site) storesNothing(what string, act func()) {
	s.t.Helper()
	before := s.head()
	act()
	if stored := s.storedAfter(before); len(stored) > 0 {
		s.t.Errorf("%s stored %v, want nothing", what, stored)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, what string, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-poll.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
