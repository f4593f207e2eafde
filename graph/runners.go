package graph

import (
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/graph/model"
)

const maxCheckRequests = 1000

func (r queries) Runners(ctx context.Context) ([]*model.Runner, error) {
	caller := callerOf(ctx)
	runners := slices.DeleteFunc(r.Commands.Runners(caller.Tenant), func(p work.Presence) bool {
		return !caller.Can(access.Read) && !slices.ContainsFunc(caller.Queues(access.Read), p.Serves)
	})
	return mapped(runners, func(p work.Presence) *model.Runner {
		runner := &model.Runner{Name: p.Name, Labels: p.Labels, Slots: p.Slots, Busy: p.Busy, ConnectedAt: p.Since}
		if p.Tenant != "" {
			runner.Token = &p.Actor
		}
		return runner
	}), nil
}

func (r queries) CheckRequests(ctx context.Context) ([]*model.CheckRequest, error) {
	caller := callerOf(ctx)
	runners := r.Commands.Runners(caller.Tenant)
	requests := slices.DeleteFunc(r.Commands.Requests(caller.Tenant), func(request work.Request) bool { return !caller.CanOn(access.Read, request.Queue) })
	return mapped(requests[:min(len(requests), maxCheckRequests)], func(request work.Request) *model.CheckRequest {
		return &model.CheckRequest{
			Lane: request.Urgency.Lane(), Queue: request.Queue, Check: request.Check, Subject: request.Subject, Commit: string(request.Commit),
			Labels: request.Labels, RequestedAt: request.Since,
			Servable: slices.ContainsFunc(runners, func(p work.Presence) bool { return p.Serves(request.Queue) && work.Suits(p.Labels, request.Labels) }),
		}
	}), nil
}

// capacity is how many runs of a queue's worst served check the runners present could do at once.
func (r *Resolver) capacity(q *queue.Settings) int {
	return r.Commands.Capacity(q.Tenant, q.Name, q.CommandChecks()...)
}
