package projections

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

// View is a queue to read: as it is now, or as it stood at one moment. It is comparable, so it can key a cache.
type View struct {
	queue.Key
	// moment is nil for the present.
	moment *queueVersion
}

// Moment returns the state and the position that the view is fixed at, unless it is of the present.
func (v View) Moment() (*queue.State, Position, bool) {
	if v.moment == nil {
		return nil, Position{}, false
	}
	return &v.moment.State, v.moment.Position, true
}

// Queue is a queue's summary, and the view through which to read the rest of it.
type Queue struct {
	queue.Summary
	View View
}

func queueAt(version *queueVersion) *Queue {
	return &Queue{version.State.Summary(), View{version.State.Key, version}}
}

// Reader answers queries. Callers authorize; a Reader only keeps to the tenant that it is given.
type Reader struct {
	*Projector
	lineages *lineages
}

// Reader returns the queries over this projector's tables.
func (p *Projector) Reader(git Ancestry) Reader {
	return Reader{p, &lineages{git: git, tracked: map[queue.Key]*trackedLineage{}}}
}

// QueueAt returns a queue as it stood after the last decision at or before a position and a time, either of which
// may be nil. It returns nil if the queue did not exist then.
func (r Reader) QueueAt(ctx context.Context, key queue.Key, position *Position, at *time.Time) (*Queue, error) {
	bound := aggregate.Latest
	if position != nil {
		bound.Position = *position
	}
	if at != nil {
		bound.Time = *at
	}
	version, _, err := r.states.loader.Load(ctx, key.Stream(), bound)
	if err != nil || !version.State.Exists() {
		return nil, unavailable(err)
	}
	return queueAt(&version), nil
}

// State returns a view's whole state, for what no row can say alone: places in line, and explanations.
// That of the present is never older than the rows.
func (r Reader) State(ctx context.Context, view View) (*queue.State, Position, error) {
	version := view.moment
	if version == nil {
		q := newQuery(view)
		revisions, err := read[eventstore.Revision](ctx, r, summaries, q, "to_json(revision)", "")
		if err != nil || len(revisions) == 0 {
			return &queue.State{}, Position{}, err
		}
		if version, err = r.states.atLeast(ctx, view.Stream(), revisions[0].Value); err != nil {
			return nil, Position{}, unavailable(err)
		}
	}
	return &version.State, version.Position, nil
}
