package server

import (
	"context"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/server/datadir"
)

// ReadLog opens the log that a server with this config would use, for reading, beside a running server if it has a URL. It creates and migrates nothing.
// A log in the private Postgres can be read only while no server has the data folder.
func ReadLog(ctx context.Context, config Config) (log eventstore.Log, release func(), err error) {
	s := &stores{}
	if config.EventstoreURL != "" {
		err = s.useEventStore(config)
	} else {
		err = s.readDatabase(ctx, config)
	}
	if err != nil {
		s.close()
		return nil, nil, err
	}
	return s.log, s.close, nil
}

const whichLogHint = "give the --data, --database-url and --eventstore-url that the server is started with"

func (s *stores) startExistingDatabase(ctx context.Context, config Config) (url string, err error) {
	if _, err := os.Stat(datadir.Dir(config.DataDir).Path("postgres")); err != nil {
		return "", fault.New(fault.FailedPrecondition, "the data folder has no private Postgres: %v", err).Try(whichLogHint)
	}
	if err := s.lockFolder(config.DataDir); err != nil {
		return "", err
	}
	return s.startPrivateDatabase(ctx, config.Logger)
}

// readDatabase connects to a database that has been set up before, and takes its log.
func (s *stores) readDatabase(ctx context.Context, config Config) (err error) {
	url := config.DatabaseURL
	if url == "" {
		if url, err = s.startExistingDatabase(ctx, config); err != nil {
			return err
		}
	}
	settings, err := poolConfig(url)
	if err != nil {
		return err
	}
	if s.pool, err = pgxpool.NewWithConfig(ctx, settings); err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	s.closers = append(s.closers, s.pool.Close)
	var hasLog bool
	if err := s.pool.QueryRow(ctx, `SELECT to_regclass('events') IS NOT NULL`).Scan(&hasLog); err != nil {
		return fault.New(fault.Unavailable, "the database cannot be reached: %v", err).Try("check --database-url")
	}
	if !hasLog {
		return fault.New(fault.FailedPrecondition, "the database has no event log").Try(whichLogHint)
	}
	s.usePostgresLog()
	return nil
}
