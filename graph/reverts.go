package graph

import (
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/graph/model"
)

func (itemResolver) Reverts(ctx context.Context, item *model.Item) (*model.Item, error) {
	return loadItem(ctx, item.View, item.Source.Reverts)
}

func (itemResolver) RevertedBy(ctx context.Context, item *model.Item) (*model.Item, error) {
	if item.LandedCommit == nil {
		return nil, nil
	}
	revert, err := loadersOf(ctx).reverts.load(ctx, item.View, item.Source.ID)
	return itemModel(item.View, revert), err
}

func (r mutations) RevertItem(ctx context.Context, input model.RevertItemInput) (*model.RevertPayload, error) {
	if err := callerOf(ctx).RequireOn(access.Enqueue, input.Queue); err != nil {
		return nil, err
	}
	q, err := r.Reader.Queue(ctx, present(ctx, input.Queue))
	if err != nil {
		return nil, err
	}
	item, err := r.findItem(ctx, input.Queue, input.Item)
	if err != nil {
		return nil, err
	}
	undo := commands.Undo{Item: item, Priority: valueOf(input.Priority), Reason: valueOf(input.Reason)}
	if carrier, err := loadCandidate(ctx, q.View, item.Candidate); err != nil {
		return nil, err
	} else if carrier != nil {
		undo.Over = carrier.Source.Beneath(item.ID)
	}
	outcome, admission, err := r.Commands.Revert(ctx, request(ctx, input.IdempotencyKey), input.Queue, undo)
	if err != nil {
		return nil, err
	}
	r.Reader.Await(ctx, outcome.Position)
	return &model.RevertPayload{Position: outcome.Position, Admission: admissionModel(q.View, admission)}, nil
}
