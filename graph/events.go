package graph

import (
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
	if err != nil {
		return nil, err
	}
	read, err := r.Feed.Page(ctx, filter, cursor, size, valueOf(newestFirst))
	found := page[model.Event]{
		nodes: mapped(read.Events, eventModel), cursors: mapped(read.Events, func(e *projections.Event) string { return e.Position.String() }),
		info: &model.PageInfo{HasNextPage: read.More},
	}
	if read.End != nil {
		found.info.EndCursor = new(read.End.String())
	}
	return connect[model.EventConnection](found, err)
}
