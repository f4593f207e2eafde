package server

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/interlock-mq/interlock/domain/fault"
)

// databaseClaim keeps a second server away. Two would land nothing untested, but each would fence the other's pushes.
type databaseClaim struct {
	config *pgx.ConnConfig
	// connection holds the lock.
	connection *pgx.Conn
}

func (c *databaseClaim) take(ctx context.Context) (err error) {
	connection, err := pgx.ConnectConfig(ctx, c.config)
	if err != nil {
		return fault.New(fault.Unavailable, "the database cannot be reached: %v", err).Try("check --database-url, or leave it out to use a private Postgres")
	}
	c.connection = connection
	// The wait covers a predecessor whose session Postgres has not yet found to be dead.
	if _, err = connection.Exec(ctx, `SET lock_timeout = '3s'; SELECT pg_advisory_lock(hashtextextended('interlock server', 0))`); err != nil {
		c.release()
	}
	const lockNotAvailable = "55P03"
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == lockNotAvailable {
		return fault.New(fault.FailedPrecondition, "another Interlock server is using this database").Try("stop it first")
	}
	return err
}

func (c *databaseClaim) release() { _ = c.connection.Close(context.Background()) }

// keep takes the claim again whenever its connection is lost, until ctx ends. It does not give way to a holder,
// which may be its own last session.
func (c *databaseClaim) keep(ctx context.Context, logger *slog.Logger) error {
	for {
		// Nothing notifies this connection, so the wait ends only with it.
		_, _ = c.connection.WaitForNotification(ctx)
		if ctx.Err() != nil {
			return nil
		}
		c.release()
		_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, c.take(ctx) },
			backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0),
			backoff.WithNotify(func(err error, _ time.Duration) { logger.Warn("the database is not claimed", "error", err) }))
		if err != nil {
			return nil
		}
		logger.Info("the database was claimed again after its connection was lost")
	}
}
