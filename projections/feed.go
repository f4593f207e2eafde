package projections

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
)

// How much of the log's end is kept for subscribers. One that falls further behind is dropped.
const (
	feedDecisions = 4096
	feedBytes     = 32 << 20
)

// Feed follows the log once for all subscribers. It keeps the latest decisions in memory and never waits for a
// reader, so a slow one holds up nobody, and the database is not read for any of them.
type Feed struct {
	log    eventstore.Log
	logger *slog.Logger
	states *states
	// remotes has the repo.Remote of each queue's stream.
	remotes  sync.Map
	capacity int

	mu sync.Mutex
	// recent has every decision after floor.
	recent []*decided
	floor  Position
	bytes  int
	grown  chan struct{}
}

// decided is one append.
type decided struct {
	stream string
	end    Position
	size   int
	events []*Event
	// train is nil for a stream that is no queue's.
	train *Train
	// unreadable and unfoldable are why events, and train, are missing.
	unreadable, unfoldable error
}

// Train is a queue at one moment, with what led there from the moment before.
type Train struct {
	*Queue
	Events  []string
	Changed []*queue.Item
}

// Decision is the end of the one that led to the picture, or nil for a subscriber's first.
func (t *Train) Decision() *Position {
	if len(t.Events) == 0 {
		return nil
	}
	return new(t.View.moment.Position)
}

// NewFeed makes a feed of what follows a position. It does nothing until Run.
func NewFeed(options Options, from Position) *Feed {
	return &Feed{
		log: options.Log, logger: options.Logger, states: newVersions(newQueueLoader(options.Log, options.Snapshots)),
		capacity: feedDecisions, floor: from, grown: make(chan struct{}),
	}
}

// Run follows the log until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	from := f.floor
	for {
		err := f.log.Follow(ctx, from, func(events []eventstore.Recorded) error {
			for len(events) > 0 {
				end := 1 + slices.IndexFunc(events, func(stored eventstore.Recorded) bool { return !stored.LeavesAppendOpen() })
				next, err := f.digest(ctx, events[:end])
				if err != nil {
					return err
				}
				f.add(next)
				from, events = next.end, events[end:]
			}
			return nil
		})
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
			f.logger.Warn("subscriptions are behind, and will be tried again", "error", err)
		}
	}
}

// digest prepares one append for every subscriber. It fails only for a reason that may pass.
func (f *Feed) digest(ctx context.Context, stored []eventstore.Recorded) (*decided, error) {
	d := &decided{stream: stored[0].Stream, end: stored[len(stored)-1].Position}
	for _, recorded := range stored {
		d.size += recorded.Size()
		e, err := f.Open(ctx, recorded)
		if errors.Is(err, eventstore.ErrBrokenChain) {
			d.unreadable, d.unfoldable = err, err
			return d, nil
		} else if err != nil {
			return nil, err
		}
		d.events = append(d.events, e)
	}
	if _, isQueue := queue.KeyOf(d.stream); !isQueue {
		return d, nil
	}
	var err error
	d.train, err = f.fold(ctx, stored)
	if isUnfoldable(err) {
		d.unfoldable, err = err, nil
	}
	return d, err
}

func (f *Feed) fold(ctx context.Context, stored []eventstore.Recorded) (*Train, error) {
	train, versions := &Train{}, map[string]*queueVersion{}
	var version *queueVersion
	for _, recorded := range stored {
		entry, err := f.states.loader.Open(recorded)
		if err == nil {
			version, err = f.states.advance(ctx, versions, entry)
		}
		if err != nil {
			return nil, err
		}
		train.Events = append(train.Events, recorded.Type)
		for _, item := range version.State.Touched.Items {
			train.Changed = append(slices.DeleteFunc(train.Changed, func(earlier *queue.Item) bool { return earlier.ID == item.ID }), item)
		}
	}
	f.states.keep(stored[0].Stream, version)
	train.Queue = queueAt(version)
	return train, nil
}

func (f *Feed) add(d *decided) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recent, f.bytes = append(f.recent, d), f.bytes+d.size
	for len(f.recent) > f.capacity || f.bytes > feedBytes {
		f.floor, f.bytes, f.recent[0] = f.recent[0].end, f.bytes-f.recent[0].size, nil
		f.recent = f.recent[1:]
	}
	close(f.grown)
	f.grown = make(chan struct{})
}

// holds reports whether memory has all that follows a position.
func (f *Feed) holds(after Position) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return after.Compare(f.floor) >= 0
}

var errFellBehind = errors.New("fell behind")

// next waits for the first decision that ends after a position.
func (f *Feed) next(ctx context.Context, after Position) (*decided, error) {
	for {
		f.mu.Lock()
		i, exact := slices.BinarySearchFunc(f.recent, after, func(d *decided, p Position) int { return d.end.Compare(p) })
		if exact {
			i++
		}
		behind, grown := after.Compare(f.floor) < 0, f.grown
		var found *decided
		if i < len(f.recent) {
			found = f.recent[i]
		}
		f.mu.Unlock()
		if behind {
			return nil, errFellBehind
		}
		if found != nil {
			return found, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
