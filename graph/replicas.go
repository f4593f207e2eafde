package graph

import (
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/graph/model"
)

func (r *Resolver) ownerModel(owner queue.Owner) *model.QueueOwner {
	return &model.QueueOwner{Replica: owner.Replica, Site: owner.Site, Epoch: owner.Epoch, Live: r.Commands.IsLive(owner.Replica)}
}

func (r queries) Replicas(ctx context.Context) ([]*model.Replica, error) {
	replicas, err := r.Commands.Replicas(ctx, callerOf(ctx))
	return mapped(replicas, func(replica commands.Replica) *model.Replica {
		return &model.Replica{ID: replica.ID, Site: replica.Site, Host: replica.Host, Version: replica.Version, StartedAt: replica.StartedAt, Queues: replica.Queues}
	}), err
}

func (r mutations) SetAuthority(ctx context.Context, input model.SetAuthorityInput) (*model.QueuePayload, error) {
	outcome, err := r.Commands.ChangeAuthority(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.ChangeAuthority{Site: input.Site, Reason: input.Reason})
	return r.queuePayload(ctx, outcome, err)
}
