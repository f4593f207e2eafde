package graph

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func (r *Resolver) queueModel(q *projections.Queue) *model.Queue {
	if q == nil {
		return nil
	}
	runners := r.capacity(&q.Settings)
	notices := q.Notices(runners)
	if stopped := r.Reader.Stopped(); stopped != nil {
		notices = append(notices, "What you see may be out of date, because "+stopped.Error())
	}
	return &model.Queue{
		View: q.View, Name: q.Name, Tenant: q.Tenant, Repo: q.Remote.URL, Target: q.Remote.Target, Credential: optional(q.Remote.Credential),
		Forge: optional(q.ForgeKind()), Head: string(q.Head), CreatedAt: q.CreatedAt, Archived: q.Archived, Policy: policyModel(projections.PolicyOf(&q.Settings)),
		OperationalState: q.Operation.State, OperationalVersion: q.Operation.Version, OperationalNote: noteModel(&q.Operation.Note),
		Health: q.Health(runners), Notices: notices, Depth: q.Depth, SetAside: q.Parked, Deferred: q.Deferred, AtRest: q.AtRest,
		Slots: q.Policy.Rules().Slots, SlotsInUse: q.SlotsInUse, PauseAllowsHotfixes: q.Operation.AllowHotfixes,
		TargetAlarm: alarmModel(q.Alarm), OpenFreezeWindow: freezeModel(q.Freeze),
		Owner: r.ownerModel(q.Owner), Authority: q.Authority,
		Place: q.Place(), Enablement: enablementModel(q.Place(), q.Enablement), LastGreen: lastGreenModel(q), Breakage: breakageModel(q.View, q.PostMerge.Breakage),
	}
}

func alarmModel(a *queue.Alarm) *model.TargetAlarm {
	if a == nil {
		return nil
	}
	return &model.TargetAlarm{
		Red: a.Failures > 0, Commit: string(a.Commit), Check: a.Check, Detail: a.Detail, Since: a.Since, Failures: a.Failures, FailedAt: optionalTime(a.FailedAt),
	}
}

func freezeModel(f *policy.Freeze) *model.OpenFreezeWindow {
	if f == nil {
		return nil
	}
	return &model.OpenFreezeWindow{Name: f.Name, Until: optionalTime(f.Until), AllowHotfixes: f.AllowHotfixes}
}

func (r *Resolver) readQueue(ctx context.Context, view projections.View) (*model.Queue, error) {
	found, err := r.Reader.QueuesOf(ctx, []projections.View{view})
	return r.queueModel(found[view]), err
}

// loadQueue is readQueue for a field of something in a list.
func (r *Resolver) loadQueue(ctx context.Context, view projections.View) (*model.Queue, error) {
	found, err := loadersOf(ctx).queues.load(ctx, projections.View{}, view)
	return r.queueModel(found), err
}

func (r queries) Queue(ctx context.Context, name string, position *projections.Position, at *time.Time) (*model.Queue, error) {
	if text.CheckName("queue", name) != nil {
		return nil, nil
	}
	if position == nil && at == nil {
		return r.readQueue(ctx, present(ctx, name))
	}
	found, err := r.Reader.QueueAt(ctx, present(ctx, name).Key, position, at)
	return r.queueModel(found), err
}

func (r queries) Queues(ctx context.Context, first *int, after *string, includeArchived bool) (*model.QueueConnection, error) {
	const kind cursorKind = "queue"
	size, err := pageSize(first)
	var afterName string
	if err == nil && after != nil {
		afterName, err = kind.decode(*after)
	}
	if err != nil {
		return nil, err
	}
	found, more, err := r.Reader.Queues(ctx, callerOf(ctx), afterName, size, includeArchived)
	cursors := mapped(found, func(q *projections.Queue) string { return kind.encode(q.Name) })
	return connect[model.QueueConnection](newPage(mapped(found, r.queueModel), cursors, more), err)
}

func (r queueResolver) Probe(ctx context.Context, q *model.Queue) (*model.RemoteProbe, error) {
	found, err := r.Commands.Probe(ctx, callerOf(ctx), q.Name)
	if problem, ok := errors.AsType[*fault.Error](err); ok {
		return &model.RemoteProbe{Problem: &problem.Message, Hint: optional(problem.Hint)}, nil
	}
	return &model.RemoteProbe{Ok: true, Head: optionalText(found.Head)}, err
}

func bypassModel(b projections.Bypass) *model.Bypass {
	return &model.Bypass{From: string(b.From), To: string(b.To), Rewritten: b.Rewritten, Unrecorded: b.Unrecorded, At: b.At}
}

func (r queueResolver) Bypasses(ctx context.Context, q *model.Queue, first *int, after *string) (*model.BypassConnection, error) {
	return connect[model.BypassConnection](pager[projections.Bypass, model.Bypass]{
		kind: "bypass", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[projections.Bypass], error) {
			return r.Reader.Bypasses(ctx, q.View, page)
		},
		convert: bypassModel,
	}.page(first, after))
}

func (r mutations) queuePayload(ctx context.Context, outcome commands.QueueOutcome, err error) (*model.QueuePayload, error) {
	if err != nil {
		return nil, err
	}
	return &model.QueuePayload{Position: outcome.Position, Queue: readBack(ctx, r.Resolver, outcome.Position, func() (*model.Queue, error) {
		return r.readQueue(ctx, projections.View{Key: outcome.State.Key})
	})}, nil
}

func (r mutations) CreateQueue(ctx context.Context, input model.CreateQueueInput) (*model.QueuePayload, error) {
	kind := valueOf(input.Forge)
	if plain := valueOf(input.Plain); plain && kind != "" {
		return nil, fault.New(fault.InvalidArgument, "a queue cannot be both plain and on a forge")
	} else if plain {
		kind = commands.NoForge
	}
	outcome, err := r.Commands.Create(ctx, request(ctx, input.IdempotencyKey), commands.NewQueue{
		Name: input.Name, URL: input.Repo, Target: valueOf(input.Target), Forge: kind, Credential: valueOf(input.Credential), Policy: amendment(input.Policy),
	})
	return r.queuePayload(ctx, outcome, err)
}

func (r mutations) ArchiveQueue(ctx context.Context, input model.ArchiveQueueInput) (*model.QueuePayload, error) {
	outcome, err := r.Commands.Archive(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.Archive{Reason: valueOf(input.Reason)})
	return r.queuePayload(ctx, outcome, err)
}

func (r mutations) SetCredential(ctx context.Context, input model.SetCredentialInput) (*model.QueuePayload, error) {
	outcome, err := r.Commands.ChangeCredential(ctx, request(ctx, input.IdempotencyKey), input.Queue, valueOf(input.Credential))
	return r.queuePayload(ctx, outcome, err)
}

func (r mutations) SetOperationalState(ctx context.Context, input model.SetOperationalStateInput) (*model.OperationalStatePayload, error) {
	outcome, err := r.Commands.Operate(ctx, request(ctx, input.IdempotencyKey), input.Queue,
		queue.Operate{State: input.State, Reason: valueOf(input.Reason), AllowHotfixes: valueOf(input.AllowHotfixes), ExpectedVersion: input.ExpectedVersion})
	payload, err := r.queuePayload(ctx, outcome, err)
	if err != nil {
		return nil, err
	}
	return &model.OperationalStatePayload{Position: payload.Position, Queue: payload.Queue, Pending: outcome.State.StopIsPending()}, nil
}
