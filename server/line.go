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

// signalChannel carries what one replica tells the others.
const signalChannel = "interlock_signals"

// use is whether a process can have company in the database.
type use int

const (
	shared use = iota
	alone
)

// line is a process's standing connection to the database. Its lock keeps servers, which share it, apart from whatever
// replaces the log, which holds it alone.
type line struct {
	config     *pgx.ConnConfig
	use        use
	connection *pgx.Conn
}

func (l *line) open(ctx context.Context) (err error) {
	connection, err := pgx.ConnectConfig(ctx, l.config)
	if err != nil {
		return fault.New(fault.Unavailable, "the database cannot be reached: %v", err).Try("check --database-url, or leave it out to use a private Postgres")
	}
	l.connection = connection
	lock, busy := "pg_advisory_lock_shared", fault.New(fault.FailedPrecondition, "an import or a restore is using this database").Try("wait for it to end")
	if l.use == alone {
		lock, busy = "pg_advisory_lock", fault.New(fault.FailedPrecondition, "an Interlock server is using this database").Try("stop every replica first")
	}
	// The wait covers a predecessor whose session Postgres has not yet found to be dead.
	if _, err = connection.Exec(ctx, `SET lock_timeout = '3s'; SELECT `+lock+`(hashtextextended('interlock server', 0)); LISTEN `+signalChannel); err != nil {
		l.close()
	}
	const lockNotAvailable = "55P03"
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == lockNotAvailable {
		return busy
	}
	return err
}

func (l *line) close() { _ = l.connection.Close(context.Background()) }

// listen passes signals on until ctx ends, and opens the line again whenever it is lost.
func (l *line) listen(ctx context.Context, logger *slog.Logger, hear func(payload string)) {
	for {
		notification, err := l.connection.WaitForNotification(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			hear(notification.Payload)
			continue
		}
		l.close()
		_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, l.open(ctx) },
			backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0),
			backoff.WithNotify(func(err error, _ time.Duration) { logger.Warn("the database is not claimed", "error", err) }))
		if err != nil {
			return
		}
		logger.Info("the database was claimed again after its connection was lost")
	}
}
