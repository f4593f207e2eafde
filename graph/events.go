package graph

import (
	"cmp"
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func eventModel(e *projections.Event) *model.Event {
	return &model.Event{
		ID: e.ID.String(), Event: e.Type, Queue: optional(e.Queue), Repo: optional(e.Remote.URL), At: e.At, Actor: e.Actor,
		Payload: e.Data, Position: e.Position, Cause: e.Cause,
	}
}

func (r subscriptions) Events(ctx context.Context, on []string, after *projections.Position, name *string) (<-chan *model.Event, error) {
	stream, err := r.Feed.Events(ctx, projections.EventFilter{Caller: callerOf(ctx), On: on, Queue: valueOf(name)}, after)
	if err != nil {
		return nil, err
	}
	return serveStream(ctx, r.Resolver, stream, eventModel, nil), nil
}

func (r subscriptions) Train(ctx context.Context, name string) (<-chan *model.Train, error) {
	stream, err := r.Feed.Trains(ctx, present(ctx, name).Key)
	if err != nil {
		return nil, err
	}
	return serveStream(ctx, r.Resolver, stream, r.trainModel, (*projections.Train).Decision), nil
}

func (r *Resolver) trainModel(train *projections.Train) *model.Train {
	view := train.View
	state, position, _ := view.Moment()
	return &model.Train{
		Position: position, Queue: r.queueModel(train.Queue), Submission: submissionModel(view, state.Submission), Events: train.Events,
		Candidates:   currentCandidateModels(view, state),
		ChangedItems: mapped(train.Changed, func(item *queue.Item) *model.Item { return itemModel(view, item) }),
	}
}

// Bounds on one page of events: how many are looked at, and the size of those that match.
const (
	maxEventsScanned  = 50_000
	maxEventPageBytes = 8 << 20
)

func (r queries) Events(
	ctx context.Context, first *int, after *string, on []string, name, actor *string, since, until *time.Time, newestFirst *bool,
) (*model.EventConnection, error) {
	filter := projections.EventFilter{
		Caller: callerOf(ctx), On: on, Queue: valueOf(name), Actor: valueOf(actor), Since: valueOf(since), Until: valueOf(until),
	}
	size, err := pageSize(first)
	var cursor projections.Position
	if err == nil && after != nil {
		cursor, err = projections.ParsePosition(*after)
	}
	if err == nil {
		err = cmp.Or(r.Feed.CheckFilter(ctx, filter), r.Feed.CheckCursor(ctx, cursor))
	}
	if err != nil {
		return nil, err
	}
	found := page[model.Event]{info: &model.PageInfo{}}
	scanned, bytes := 0, 0
	read := r.Feed.Past
	if valueOf(newestFirst) {
		read = r.Feed.Latest
	}
	for e, err := range read(ctx, filter, cursor) {
		if err != nil {
			return nil, err
		}
		matches := filter.Matches(e)
		if found.info.HasNextPage = scanned == maxEventsScanned || matches && (len(found.nodes) == size || bytes > maxEventPageBytes); found.info.HasNextPage {
			break
		}
		if scanned++; matches {
			found.nodes, found.cursors, bytes = append(found.nodes, eventModel(e)), append(found.cursors, e.Position.String()), bytes+e.Size()
		}
		found.info.EndCursor = new(e.Position.String())
	}
	return connect[model.EventConnection](found, nil)
}
