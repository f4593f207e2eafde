package pgtest

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/migrations"
	"github.com/interlock-mq/interlock/server/privatedb"
)

const (
	emptyTemplate    = "template0"
	migratedTemplate = "migrated"
)

// instance is the throwaway Postgres of one test binary.
type instance struct {
	dir       string
	server    *privatedb.Server
	databases atomic.Int64
	// prepareMigratedTemplate migrates once, for every test to copy.
	prepareMigratedTemplate func() error
}

func startInstance() (*instance, error) {
	dir, err := os.MkdirTemp("", "interlock-pgtest-")
	if err != nil {
		return nil, err
	}
	server, err := privatedb.Start(context.Background(), privatedb.Options{Dir: dir, Disposable: !isBenchmark()})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	started := &instance{dir: dir, server: server}
	started.prepareMigratedTemplate = sync.OnceValue(started.migrateTemplate)
	return started, nil
}

func (i *instance) remove() error {
	return errors.Join(i.server.Err(), i.server.Stop(context.Background()), os.RemoveAll(i.dir))
}

func (i *instance) migrateTemplate() error {
	if err := i.create(migratedTemplate, emptyTemplate); err != nil {
		return err
	}
	pool, err := pgxpool.New(context.Background(), i.url(migratedTemplate))
	if err != nil {
		return err
	}
	defer pool.Close()
	return migrations.Apply(context.Background(), pool)
}

func (i *instance) create(database, template string) error {
	return i.exec("CREATE DATABASE " + database + " TEMPLATE " + template)
}

func (i *instance) drop(database string) error {
	return i.exec("DROP DATABASE " + database + " WITH (FORCE)")
}

func (i *instance) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, i.server.URL())
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

func (i *instance) url(database string) string {
	return strings.Replace(i.server.URL(), "/postgres?", "/"+database+"?", 1)
}
