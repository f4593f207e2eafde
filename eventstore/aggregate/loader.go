package aggregate

import (
	"context"
	"iter"
	"math"
	"time"

	"github.com/interlock-mq/interlock/eventstore"
)

// Bound is the point in a stream's history to stop at. An append is always taken whole or not at all.
type Bound struct {
	Revision eventstore.Revision
	Position eventstore.Position
	Time     time.Time
}

// Latest is no bound. Lower one of its fields to stop earlier.
var Latest = Bound{
	Revision: math.MaxInt64,
	Position: eventstore.Position{Commit: math.MaxUint64, Prepare: math.MaxUint64},
	Time:     time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC),
}

func (b Bound) admits(event eventstore.Recorded, at time.Time) bool {
	return event.Revision <= b.Revision && event.Position.Compare(b.Position) <= 0 && !at.After(b.Time)
}

// Loader reads versions of one kind of stream.
type Loader[S, E any] struct {
	Kind[S, E]
	Log       eventstore.Log
	Snapshots Snapshots
}

// Load folds a stream up to a bound, from the latest snapshot if the log confirms it.
// It also returns the revision of that snapshot, or eventstore.NoStream.
func (l Loader[S, E]) Load(ctx context.Context, stream string, bound Bound) (Version[S], eventstore.Revision, error) {
	if saved, found := l.restore(ctx, stream, bound); found {
		if version, confirmed, err := l.resume(ctx, stream, saved, bound); confirmed || err != nil {
			return version, saved.Tip.Revision, err
		}
	}
	version, err := l.CatchUp(ctx, stream, Empty[S](), bound)
	return version, eventstore.NoStream, err
}

// resume reads from a snapshot's own last event, since it may be of another log, or of a history that a restore undid.
func (l Loader[S, E]) resume(ctx context.Context, stream string, saved Version[S], bound Bound) (_ Version[S], confirmed bool, _ error) {
	next, stop := iter.Pull2(l.Log.ReadStream(ctx, stream, saved.Tip.Revision-1))
	defer stop()
	last, err, found := next()
	if err != nil || !found {
		return Version[S]{}, false, err
	}
	if header, err := eventstore.Open(last); err != nil || header.Hash != saved.Tip.Hash || !bound.admits(last, header.At) {
		return Version[S]{}, false, nil
	}
	saved.Position = last.Position
	version, err := l.foldOnto(saved, bound, func(yield func(eventstore.Recorded, error) bool) {
		for {
			if event, err, found := next(); !found || !yield(event, err) {
				return
			}
		}
	})
	return version, true, err
}

// CatchUp folds the events that follow a version, up to a bound.
func (l Loader[S, E]) CatchUp(ctx context.Context, stream string, whole Version[S], bound Bound) (Version[S], error) {
	if whole.Tip.Revision >= bound.Revision {
		return whole, nil
	}
	return l.foldOnto(whole, bound, l.Log.ReadStream(ctx, stream, whole.Tip.Revision))
}

func (k Kind[S, E]) foldOnto(whole Version[S], bound Bound, events iter.Seq2[eventstore.Recorded, error]) (Version[S], error) {
	partial := whole
	for event, err := range events {
		if err != nil {
			return Version[S]{}, err
		}
		// What lies beyond the bound need not be readable.
		if !bound.admits(event, bound.Time) {
			break
		}
		entry, err := k.Open(event)
		if entry.Header.At.After(bound.Time) {
			break
		}
		if err == nil {
			partial, err = k.Advance(partial, entry)
		}
		if err != nil {
			return Version[S]{}, err
		}
		if entry.Header.EndsAppend {
			whole = partial
		}
	}
	return whole, nil
}
