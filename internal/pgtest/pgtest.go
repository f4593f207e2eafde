// Package pgtest gives each test a database of its own in a real Postgres.
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
package pgtest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
)

// poolSize is fixed so that tests of concurrency do not depend on the number of cores.
const poolSize = 16

var shared struct {
	sync.Mutex
	inMain   bool
	instance *instance
	err      error
}

// Main runs the tests, then removes the Postgres if one of them started it.
func Main(m *testing.M) {
	shared.inMain = true
	m.Run()
	if shared.instance == nil {
		return
	}
	if err := shared.instance.remove(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		os.Exit(1)
	}
}

// isBenchmark says when Postgres must flush to disk, as a user's does.
func isBenchmark() bool { return flag.Lookup("test.bench").Value.String() != "" }

// URL names a new, empty database that lasts until the test ends.
func URL(t testing.TB) string {
	t.Helper()
	return newDatabase(t, postgres(t), emptyTemplate)
}

// Pool connects to a new database with every migration applied. It lasts until the test ends.
func Pool(t testing.TB) *pgxpool.Pool {
	t.Helper()
	server := postgres(t)
	check(t, server.prepareMigratedTemplate())
	config, err := pgxpool.ParseConfig(newDatabase(t, server, migratedTemplate))
	check(t, err)
	config.MaxConns = poolSize
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func postgres(t testing.TB) *instance {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if !shared.inMain {
		t.Fatal("pgtest: call pgtest.Main from this package's TestMain")
	}
	if shared.instance == nil && shared.err == nil {
		shared.instance, shared.err = startInstance()
	}
	check(t, shared.err)
	return shared.instance
}

func newDatabase(t testing.TB, server *instance, template string) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", server.databases.Add(1))
	check(t, server.create(name, template))
	t.Cleanup(func() { check(t, server.drop(name)) })
	return server.url(name)
}

func check(t testing.TB, err error) {
	t.Helper()
	if known, ok := errors.AsType[*fault.Error](err); ok && known.Hint != "" {
		t.Fatalf("pgtest: %v\ntry: %s", err, known.Hint)
	}
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
