package postgres

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// growthSignal tells any number of followers that the log may have grown.
type growthSignal struct {
	mutex sync.Mutex
	grown chan struct{}
	head  int64
}

func newGrowthSignal() *growthSignal { return &growthSignal{grown: make(chan struct{})} }

// next returns a channel that the next announcement closes.
func (s *growthSignal) next() <-chan struct{} {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.grown
}

const unknownHead = 0

// announce ignores a head that it has just announced: our own commits are heard twice, once through Postgres.
func (s *growthSignal) announce(head int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if head != unknownHead && head == s.head {
		return
	}
	close(s.grown)
	s.grown, s.head = make(chan struct{}), head
}

// listen relays other processes' commits. Its failures only cost latency, since followers also poll.
func (l *Log) listen(ctx context.Context) {
	select {
	case <-l.followed:
	case <-ctx.Done():
		return
	}
	retries := newReconnectBackOff()
	for ctx.Err() == nil {
		if conn, err := l.openListener(ctx); err == nil {
			retries.Reset()
			l.growth.announce(unknownHead) // For whatever was committed while nobody listened.
			l.relayNotifications(ctx, conn)
			_ = conn.Close(ctx)
		}
		select {
		case <-time.After(retries.NextBackOff()):
		case <-ctx.Done():
		}
	}
}

// openListener takes its connection out of the pool, so that it is set up like the others but uses none of their slots.
func (l *Log) openListener(ctx context.Context) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	pooled, err := l.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	conn := pooled.Hijack()
	if _, err := conn.Exec(ctx, listenStatement); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

const listenStatement = "LISTEN interlock_events"

// relayNotifications returns when the connection fails or ctx ends.
func (l *Log) relayNotifications(ctx context.Context, conn *pgx.Conn) {
	for {
		wait, cancel := context.WithTimeout(ctx, queryTimeout)
		notification, err := conn.WaitForNotification(wait)
		quiet := wait.Err() != nil
		cancel()
		if err == nil {
			head, _ := strconv.ParseInt(notification.Payload, 10, 64) // Anything unreadable is unknownHead.
			l.growth.announce(head)
			continue
		}
		// Silence is also what a connection sounds like when its peer has vanished.
		if !quiet || l.query(ctx, "ping", conn.Ping) != nil {
			return
		}
	}
}
