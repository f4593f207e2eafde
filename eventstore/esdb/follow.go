package esdb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/sourcegraph/conc"
	"golang.org/x/sync/semaphore"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/internal/cursor"
)

// Follow implements eventstore.Log.
func (l *Log) Follow(ctx context.Context, after eventstore.Position, handle func([]eventstore.Recorded) error) error {
	place, retries := cursor.After(after), newReconnectBackOff()
	for {
		before, began := place.Position(), time.Now()
		err := l.followUntilDropped(ctx, place, handle)
		if err != nil {
			return err
		}
		if place.Position() != before || time.Since(began) >= l.silenceMax {
			retries.Reset()
		}
		select {
		case <-time.After(retries.NextBackOff()):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// followUntilDropped returns nil when it is worth subscribing again.
func (l *Log) followUntilDropped(ctx context.Context, place *cursor.Cursor, handle func([]eventstore.Recorded) error) error {
	var receiving conc.WaitGroup
	defer receiving.Wait()
	live, drop := l.bind(ctx)
	defer drop()

	subscription, err := l.subscribe(ctx, live, place)
	if errors.Is(err, eventstore.ErrUnavailable) {
		return nil
	}
	if err != nil {
		return err
	}
	arrivals := newInbox()
	receiving.Go(func() {
		defer close(arrivals.events)
		defer func() { _ = subscription.Close() }()
		arrivals.dropped = arrivals.fill(live, subscription, l.silenceMax)
	})
	for first := range arrivals.events {
		if live.Err() != nil {
			return nil
		}
		if whole := place.Release(arrivals.takeWith(first)); len(whole) > 0 {
			if err := handle(whole); err != nil {
				return err
			}
		}
	}
	if !mayPass(arrivals.dropped) {
		return fmt.Errorf("follow the log: %w", explainRefusal(arrivals.dropped))
	}
	l.logger.Debug("subscribing to EventStoreDB again", "cause", arrivals.dropped)
	return nil
}

// subscribe returns a subscription that lasts as long as live.
func (l *Log) subscribe(ctx, live context.Context, place *cursor.Cursor) (subscription *esdb.Subscription, err error) {
	err = l.call(ctx, "follow the log", func(attempt context.Context, client *esdb.Client) error {
		if err := confirm(attempt, client, place); err != nil {
			return err
		}
		// The attempt's deadline must bound the wait for confirmation, but not the subscription.
		lasting, abandon := context.WithCancel(live)
		defer context.AfterFunc(attempt, abandon)()
		subscription, err = client.SubscribeToAll(lasting, esdb.SubscribeToAllOptions{
			From:   allPosition(place.Position()),
			Filter: &esdb.SubscriptionFilter{Type: esdb.StreamFilterType, Prefixes: []string{eventstore.StreamPrefix}},
		})
		return err
	})
	return subscription, err
}

// inbox holds up to a page of events that arrive while the handler is busy, which become its next batch.
type inbox struct {
	events chan eventstore.Recorded
	room   *semaphore.Weighted
	// dropped is set before events is closed.
	dropped error
}

func newInbox() *inbox {
	return &inbox{events: make(chan eventstore.Recorded, pageEventsMax), room: semaphore.NewWeighted(pageBytesMax)}
}

// roomFor is never less than an even share, so an event that has room also fits the channel.
func roomFor(event eventstore.Recorded) int64 {
	return int64(min(max(event.Size(), pageBytesMax/pageEventsMax), pageBytesMax))
}

// fill gives up on a subscription that stays silent: a leader cut off from its cluster keeps it open, and never
// hears of another event. Checkpoints count only as signs of life. Their prepare position can be 0, and they cannot
// be confirmed after a restore, so resuming always starts from an event.
func (i *inbox) fill(ctx context.Context, subscription *esdb.Subscription, silenceMax time.Duration) error {
	silence := time.AfterFunc(silenceMax, func() { _ = subscription.Close() })
	defer silence.Stop()
	for {
		silence.Reset(silenceMax)
		message := subscription.Recv()
		silence.Stop()
		if message.SubscriptionDropped != nil {
			return message.SubscriptionDropped.Error
		}
		if message.EventAppeared == nil {
			continue
		}
		event, err := recordedFrom(message.EventAppeared)
		if err != nil {
			return err
		}
		if err := i.room.Acquire(ctx, roomFor(event)); err != nil {
			return err
		}
		i.events <- event
	}
}

// takeWith returns first and everything already waiting behind it.
func (i *inbox) takeWith(first eventstore.Recorded) []eventstore.Recorded {
	waiting := len(i.events)
	batch, room := append(make([]eventstore.Recorded, 0, 1+waiting), first), roomFor(first)
	for range waiting {
		event := <-i.events
		batch, room = append(batch, event), room+roomFor(event)
	}
	i.room.Release(room)
	return batch
}
