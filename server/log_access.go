package server

import (
	"context"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb"
	"github.com/interlock-mq/interlock/eventstore/postgres"
	"github.com/interlock-mq/interlock/server/datadir"
)

// ReadLog opens the log that a server with this config would use, for reading, beside a running server if it has a URL. It creates and migrates nothing.
// A log in the private Postgres can be read only while no server has the data folder.
func ReadLog(ctx context.Context, config Config) (log eventstore.Log, release func(), err error) {
	if config.EventstoreURL != "" {
		remote, err := esdb.Open(config.EventstoreURL, config.Logger)
		if err != nil {
			return nil, nil, fault.New(fault.InvalidArgument, "%v", err).Try("check --eventstore-url")
		}
		return remote, remote.Close, nil
	}
	s := &stores{}
	url := config.DatabaseURL
	if url == "" {
		url, err = s.startExistingDatabase(ctx, config)
	}
	if err == nil {
		err = s.readPostgresLog(ctx, url)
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

func (s *stores) readPostgresLog(ctx context.Context, url string) error {
	config, err := poolConfig(url)
	if err != nil {
		return err
	}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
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
	log := postgres.New(s.pool)
	s.log, s.closers = log, append(s.closers, log.Close)
	return nil
}
