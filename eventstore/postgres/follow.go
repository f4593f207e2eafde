package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/internal/cursor"
)

// Follow implements eventstore.Log.
func (l *Log) Follow(ctx context.Context, after eventstore.Position, handle func([]eventstore.Recorded) error) error {
	l.markFollowed()
	place, retries := cursor.After(after), newReconnectBackOff()
	for {
		// Taken before the read, so that a commit between the read and the sleep still wakes us.
		grown := l.growth.next()
		next, err := l.readPageAfter(ctx, place)
		pause := l.pollInterval
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, eventstore.ErrUnavailable):
			pause = retries.NextBackOff()
		case err != nil:
			return err
		default:
			retries.Reset()
		}
		if whole := place.Release(next.events); len(whole) > 0 {
			if err := handle(whole); err != nil {
				return err
			}
		}
		if next.full {
			continue
		}
		select {
		case <-grown:
		case <-time.After(pause):
		case <-ctx.Done():
		case <-l.closed:
		}
	}
}
