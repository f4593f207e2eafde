// Package postgres keeps the event log in one Postgres table.
//
// Writers take one lock for the whole log before they draw positions and hold it until they commit, so position
// order is commit order and a reader never has to wait for a gap to fill. The price, one flush at a time, is
// shared: appends that arrive while a transaction is under way all go into the next.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/puddle/v2"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/eventstore"
)

// queryTimeout turns a connection that has gone silent into ErrUnavailable.
const queryTimeout = 30 * time.Second

// Log is an eventstore.Log in a migrated Postgres database.
type Log struct {
	pool    *pgxpool.Pool
	appends chan *pendingAppend
	// growth wakes followers; pollInterval is how long they sleep when nothing does.
	growth       *growthSignal
	pollInterval time.Duration
	// followed is closed by the first Follow, so that a log that nobody follows holds no connection.
	followed     chan struct{}
	markFollowed func()

	closed  <-chan struct{}
	stop    context.CancelFunc
	workers conc.WaitGroup
}

var _ eventstore.Log = (*Log)(nil)

// New returns the log in pool's database. Close it before the pool.
func New(pool *pgxpool.Pool) *Log {
	life, stop := context.WithCancel(context.Background())
	l := &Log{
		pool: pool, appends: make(chan *pendingAppend),
		growth: newGrowthSignal(), pollInterval: 2 * time.Second, followed: make(chan struct{}),
		closed: life.Done(), stop: stop,
	}
	l.markFollowed = sync.OnceFunc(func() { close(l.followed) })
	for _, work := range []func(context.Context){l.writeGroups, l.listen} {
		l.workers.Go(func() {
			defer stop() // A worker that panics must not leave callers waiting.
			work(life)
		})
	}
	return l
}

// Close ends every Follow and pending append with eventstore.ErrClosed. It leaves the pool open.
func (l *Log) Close() {
	l.stop()
	l.workers.Wait()
}

func (l *Log) isClosed() bool {
	select {
	case <-l.closed:
		return true
	default:
		return false
	}
}

// send runs a batch as one transaction in one round trip.
func (l *Log) send(ctx context.Context, action string, batch *pgx.Batch) error {
	return l.query(ctx, action, func(ctx context.Context) error { return l.pool.SendBatch(ctx, batch).Close() })
}

// query runs one exchange with the database and translates its failure into the log's terms.
func (l *Log) query(ctx context.Context, action string, exchange func(context.Context) error) error {
	if l.isClosed() {
		return fmt.Errorf("%s: %w", action, eventstore.ErrClosed)
	}
	bounded, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err := exchange(bounded)
	switch {
	case err == nil:
		return nil
	case l.isClosed() || errors.Is(err, puddle.ErrClosedPool):
		return fmt.Errorf("%s: %w", action, eventstore.ErrClosed)
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %w", action, ctx.Err())
	case bounded.Err() != nil:
		return fmt.Errorf("%s: %w: no answer in %s", action, eventstore.ErrUnavailable, queryTimeout)
	case mayPass(err):
		return fmt.Errorf("%s: %w: %w", action, eventstore.ErrUnavailable, err)
	}
	return fmt.Errorf("%s: %w", action, err)
}

// passingStates are the SQLSTATE prefixes of a server that is unreachable, read-only after a failover, rolling back
// under contention, out of resources, slow to give a lock, or shutting down.
var passingStates = []string{"08", "25006", "40", "53", "55P03", "57"}

// mayPass reports whether the same request could succeed later.
func mayPass(err error) bool {
	if errors.As(err, new(*pgconn.ConnectError)) {
		return true
	}
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	if !answered {
		return !errors.As(err, new(pgx.ScanArgError))
	}
	for _, state := range passingStates {
		if strings.HasPrefix(refusal.Code, state) {
			return true
		}
	}
	return false
}

func newReconnectBackOff() *backoff.ExponentialBackOff {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 20*time.Millisecond, 2*time.Second
	return delays
}
