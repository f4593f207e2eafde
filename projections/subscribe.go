package projections

import (
	"context"
	"errors"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

// A Stream passes values to deliver, which may block, until deliver, ctx or the feed ends it. It then returns why,
// and the position after which nothing was delivered.
type Stream[T any] func(ctx context.Context, deliver func(T) error) (resume Position, err error)

func ending(err error) error {
	if errors.Is(err, errFellBehind) {
		return fault.New(fault.ResourceExhausted, "the subscriber fell too far behind, and was dropped").Try("subscribe again, from where it stopped")
	}
	if isUnfoldable(err) {
		return fault.New(fault.Internal, "%v", err).Because(err)
	}
	return unavailable(err)
}

func isUnfoldable(err error) bool {
	_, unfoldable := errors.AsType[*aggregate.FoldError](err)
	return unfoldable
}

// Events subscribes to the events after a position, or with nil to those that are appended from now on.
func (f *Feed) Events(ctx context.Context, filter EventFilter, after *Position) (Stream[*Event], error) {
	err := f.CheckFilter(ctx, filter)
	var cursor Position
	if err == nil && after == nil {
		cursor, err = f.Head(ctx)
	} else if err == nil {
		cursor, err = *after, f.CheckCursor(ctx, *after)
	}
	return func(ctx context.Context, deliver func(*Event) error) (Position, error) {
		offer := func(e *Event) error {
			if e.Position.Compare(cursor) <= 0 {
				return nil
			}
			if filter.Matches(e) {
				if err := deliver(e); err != nil {
					return err
				}
			}
			cursor = e.Position
			return nil
		}
		err := f.catchUp(ctx, filter, &cursor, offer)
		for err == nil {
			var d *decided
			if d, err = f.next(ctx, cursor); err != nil {
				break
			}
			for i := 0; err == nil && i < len(d.events); i++ {
				err = offer(d.events[i])
			}
			if err == nil && !filter.rulesOut(d.stream) {
				err = d.unreadable
			}
			if err == nil {
				cursor = d.end
			}
		}
		return cursor, ending(err)
	}, err
}

// catchUp offers events from the log until memory has the rest.
func (f *Feed) catchUp(ctx context.Context, filter EventFilter, cursor *Position, offer func(*Event) error) error {
	for !f.holds(*cursor) {
		head, err := f.Head(ctx)
		if err != nil {
			return err
		}
		for e, err := range f.Past(ctx, filter, *cursor) {
			if err == nil {
				err = offer(e)
			}
			if err != nil {
				return err
			}
		}
		// One queue's stream may end long before the log does.
		if cursor.Compare(head) < 0 {
			*cursor = head
		}
	}
	return nil
}

// latest returns a queue's version with every append made before the call.
func (f *Feed) latest(ctx context.Context, key queue.Key) (*queueVersion, error) {
	var version queueVersion
	var err error
	if cached := f.states.cached(key.Stream()); cached != nil {
		// It is not kept: the feed must find there the version that it has come to.
		version, err = f.states.loader.CatchUp(ctx, key.Stream(), *cached, aggregate.Latest)
	} else if text.CheckName("queue", key.Name) == nil {
		version, _, err = f.states.loader.Load(ctx, key.Stream(), aggregate.Latest)
	}
	if err == nil && !version.State.Exists() {
		return nil, queue.NoSuchQueue(key.Name)
	}
	return &version, ending(err)
}

// Trains subscribes to a queue: its present picture, then one after each decision.
func (f *Feed) Trains(ctx context.Context, key queue.Key) (Stream[*Train], error) {
	// The head is read first, so the picture has all of the queue up to there, and perhaps more.
	cursor, err := f.Head(ctx)
	if err != nil {
		return nil, err
	}
	first, err := f.latest(ctx, key)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, deliver func(*Train) error) (Position, error) {
		err := deliver(&Train{Queue: queueAt(first)})
		for err == nil {
			var d *decided
			if d, err = f.next(ctx, cursor); err != nil {
				break
			}
			if d.stream == key.Stream() && d.end.Compare(first.Position) > 0 {
				if err = d.unfoldable; err == nil {
					err = deliver(d.train)
				}
			}
			if err == nil {
				cursor = d.end
			}
		}
		return cursor, ending(err)
	}, nil
}
