package server

import (
	"context"
	"fmt"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/projections"
)

func (o outgoingSource) Touches(ctx context.Context, s webhook.Subscription, e webhook.Envelope, concern webhook.Concern) (bool, error) {
	position, err := eventstore.ParsePosition(e.Position)
	if err != nil {
		return false, err
	}
	o.reader.Await(ctx, position)
	view := projections.View{Key: queue.Key{Tenant: s.Tenant, Name: e.QueueName()}}
	state, _, err := o.reader.State(ctx, view)
	if err != nil {
		return false, err
	}
	paths, err := o.changedPaths(ctx, view, state, concern)
	var codeOwners string
	if err == nil && len(s.Owners) > 0 {
		codeOwners, err = o.git.FirstFile(ctx, state.Remote, state.Head, forge.CodeOwnersPaths)
	}
	return s.Covers(paths, forge.ParseCodeOwners(codeOwners)), err
}

func (o outgoingSource) changedPaths(ctx context.Context, view projections.View, state *queue.State, concern webhook.Concern) (paths []string, err error) {
	if len(concern.Items) == 0 {
		return o.git.ChangedPaths(ctx, state.Remote, concern.From, concern.To)
	}
	items, err := o.reader.ItemsByID(ctx, view, concern.Items)
	if err != nil {
		return nil, err
	}
	for _, id := range concern.Items {
		if items[id] == nil {
			return nil, fmt.Errorf("the read models do not have the item %s", id)
		}
		own, err := o.ownPaths(ctx, state, items[id].Change)
		if err != nil {
			return nil, err
		}
		paths = append(paths, own...)
	}
	return paths, nil
}

// ownPaths compares a change that the target has come to contain with what its first commit stands on.
func (o outgoingSource) ownPaths(ctx context.Context, state *queue.State, change repo.Change) ([]string, error) {
	paths, err := o.git.OwnPaths(ctx, state.Remote, state.Head, change.Revision)
	if err != nil || len(paths) > 0 || len(change.Commits) == 0 {
		return paths, err
	}
	_, parent, err := o.git.Describe(ctx, state.Remote, change.Commits[len(change.Commits)-1])
	if err != nil {
		return nil, err
	}
	return o.git.ChangedPaths(ctx, state.Remote, parent, change.Revision)
}
