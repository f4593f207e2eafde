package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb"
	"github.com/interlock-mq/interlock/eventstore/postgres"
	"github.com/interlock-mq/interlock/migrations"
	"github.com/interlock-mq/interlock/server/datadir"
	"github.com/interlock-mq/interlock/server/privatedb"
)

const (
	minPoolSize    = 16
	connectTimeout = 10 * time.Second
)

// stores are the data folder, which this process holds alone, the database and the log.
type stores struct {
	dir  datadir.Dir
	pool *pgxpool.Pool
	log  eventstore.Log
	line *line
	// private is nil when the database is the operator's.
	private *privatedb.Server
	closers []func()
}

func openStores(ctx context.Context, config Config, use use) (_ *stores, err error) {
	s := &stores{}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if err := s.lockFolder(config.DataDir); err != nil {
		return nil, err
	}
	url := config.DatabaseURL
	if url == "" {
		if url, err = s.startPrivateDatabase(ctx, config.Logger); err != nil {
			return nil, err
		}
	}
	if err := s.connect(ctx, url, use); err != nil {
		return nil, err
	}
	if err := migrations.Apply(ctx, s.pool); err != nil {
		return nil, err
	}
	if config.EventstoreURL != "" {
		return s, s.useEventStore(config)
	}
	s.usePostgresLog()
	return s, nil
}

func (s *stores) usePostgresLog() {
	log := postgres.New(s.pool)
	s.log, s.closers = log, append(s.closers, log.Close)
}

func (s *stores) useEventStore(config Config) error {
	log, err := esdb.Open(config.EventstoreURL, config.Logger)
	if err != nil {
		return fault.New(fault.InvalidArgument, "%v", err).Try("check --eventstore-url")
	}
	s.log, s.closers = log, append(s.closers, log.Close)
	return nil
}

func (s *stores) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

func (s *stores) lockFolder(path string) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	s.dir = datadir.Dir(absolute)
	unlock, err := s.dir.Lock()
	if err == nil {
		s.closers = append(s.closers, unlock)
	}
	return err
}

func (s *stores) startPrivateDatabase(ctx context.Context, logger *slog.Logger) (url string, err error) {
	if s.private, err = privatedb.Start(ctx, privatedb.Options{Dir: s.dir.Path("postgres"), Logger: logger}); err != nil {
		return "", err
	}
	s.closers = append(s.closers, func() {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		if err := s.private.Stop(stopping); err != nil {
			logger.Warn("Postgres did not stop cleanly", "error", err)
		}
	})
	return s.private.URL(), nil
}

func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx's own message would repeat the URL, and cannot always find the password in a malformed one.
		return nil, fault.New(fault.InvalidArgument, "the database URL cannot be read").Try("write it as postgres://USER:PASSWORD@HOST/DATABASE").Because(err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = max(config.MaxConns, minPoolSize)
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	return config, nil
}

func (s *stores) connect(ctx context.Context, url string, use use) error {
	config, err := poolConfig(url)
	if err != nil {
		return err
	}
	s.line = &line{config: config.ConnConfig.Copy(), use: use}
	if err := s.line.open(ctx); err != nil {
		return err
	}
	s.closers = append(s.closers, s.line.close)
	if use == shared {
		// A replica that is suspended in a transaction must not keep its locks from the others.
		config.AfterConnect = func(ctx context.Context, connection *pgx.Conn) error {
			_, err := connection.Exec(ctx, `SET idle_in_transaction_session_timeout = '5s'`)
			return err
		}
	}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	s.closers = append(s.closers, s.pool.Close)
	return nil
}
