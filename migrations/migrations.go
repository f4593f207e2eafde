// Package migrations holds the database schema and applies it.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/interlock-mq/interlock/domain/fault"
)

//go:embed *.sql
var files embed.FS

// Apply brings the schema up to date. Servers that start together take turns.
func Apply(ctx context.Context, pool *pgxpool.Pool) (err error) {
	db := stdlib.OpenDB(*pool.Config().ConnConfig, stdlib.OptionAfterConnect(lockSession))
	db.SetMaxOpenConns(1)
	defer func() { err = errors.Join(err, db.Close()) }()

	provider, err := goose.NewProvider(goose.DialectPostgres, db, files)
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the database's schema version: %w", err)
	}
	if current > known {
		return fault.New(fault.FailedPrecondition,
			"a newer release of Interlock migrated this database: its schema is version %d, and this release knows up to %d", current, known).
			Try("run the newer release, or restore a backup taken before the upgrade")
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

// Latest is the version that Apply brings a schema to.
func Latest() (version int64) {
	entries, _ := files.ReadDir(".") // An embedded folder can always be read.
	for _, entry := range entries {
		number, _ := goose.NumericComponent(entry.Name())
		version = max(version, number)
	}
	return version
}

// lockSession holds the migration lock until the connection closes. Goose's own locker polls once a second at best,
// and leaves the creation of its version table unguarded.
func lockSession(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock($1)", lock.DefaultLockID); err != nil {
		return errors.Join(fmt.Errorf("wait for the migration lock: %w", err), conn.Close(ctx))
	}
	return nil
}
