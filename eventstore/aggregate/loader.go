package aggregate

import (
	"context"
	"encoding/json"
	"fmt"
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

// Snapshot is a Version in storage.
type Snapshot struct {
	Format, Stream string
	// Reached is the last event that it covers.
	Reached Bound
	Data    []byte
}

// Snapshots is a disposable cache: any snapshot may be missing, and none is trusted until the log confirms it.
type Snapshots interface {
	// Load returns the latest snapshot within a bound.
	Load(ctx context.Context, format, stream string, within Bound) (Snapshot, bool, error)
	Save(ctx context.Context, snapshot Snapshot) error
}

// Loader reads versions of one kind of stream.
type Loader[S, E any] struct {
	Kind[S, E]
	Log       eventstore.Log
	Snapshots Snapshots
}

type storedVersion[S any] struct {
	State    S              `json:"state"`
	Tip      eventstore.Tip `json:"tip"`
	Requests []Request      `json:"requests"`
}

// Load folds a stream up to a bound, from the latest snapshot that the log confirms.
// It also returns the revision of that snapshot, or eventstore.NoStream.
func (l Loader[S, E]) Load(ctx context.Context, stream string, bound Bound) (Version[S], eventstore.Revision, error) {
	start, err := l.restore(ctx, stream, bound)
	if err != nil {
		return Version[S]{}, eventstore.NoStream, err
	}
	version, err := l.CatchUp(ctx, stream, start, bound)
	return version, start.Tip.Revision, err
}

// CatchUp folds the events that follow a version, up to a bound.
func (l Loader[S, E]) CatchUp(ctx context.Context, stream string, whole Version[S], bound Bound) (Version[S], error) {
	if whole.Tip.Revision >= bound.Revision {
		return whole, nil
	}
	partial := whole
	for event, err := range l.Log.ReadStream(ctx, stream, whole.Tip.Revision) {
		if err != nil {
			return Version[S]{}, err
		}
		if event.Revision > bound.Revision {
			break
		}
		entry, err := l.Open(event)
		if err != nil {
			return Version[S]{}, err
		}
		if !bound.admits(event, entry.Header.At) {
			break
		}
		if partial, err = l.Advance(partial, entry); err != nil {
			return Version[S]{}, err
		}
		if entry.Header.EndsAppend {
			whole = partial
		}
	}
	return whole, nil
}

func (l Loader[S, E]) restore(ctx context.Context, stream string, bound Bound) (Version[S], error) {
	if l.SnapshotFormat == "" {
		return Empty[S](), nil
	}
	// A cache that fails is a cache that misses.
	snapshot, found, err := l.Snapshots.Load(ctx, l.SnapshotFormat, stream, bound)
	var stored storedVersion[S]
	if err != nil || !found || json.Unmarshal(snapshot.Data, &stored) != nil || stored.Tip.Revision < 0 {
		return Empty[S](), ctx.Err()
	}
	// The snapshot may be of another log, or of a history that a restore has undone.
	for event, err := range l.Log.ReadStream(ctx, stream, stored.Tip.Revision-1) {
		if err != nil {
			return Version[S]{}, err
		}
		if header, err := eventstore.Open(event); err == nil && header.Hash == stored.Tip.Hash && bound.admits(event, header.At) {
			return Version[S]{stored.State, stored.Tip, event.Position, listOf(stored.Requests)}, nil
		}
		break
	}
	return Empty[S](), nil
}

// Save stores a snapshot of a version that ends an append, made at a time.
func (l Loader[S, E]) Save(ctx context.Context, stream string, version Version[S], at time.Time) error {
	data, err := json.Marshal(storedVersion[S]{version.State, version.Tip, version.requests.latest()})
	if err != nil {
		return fmt.Errorf("encode a snapshot of %s: %w", stream, err)
	}
	return l.Snapshots.Save(ctx, Snapshot{l.SnapshotFormat, stream, Bound{version.Tip.Revision, version.Position, at}, data})
}
