package graph

import (
	"cmp"
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

// itemID turns what was typed into an id. The read model only names the item; the command decides on the log.
func (r mutations) itemID(ctx context.Context, name, typed string) (queue.ItemID, error) {
	if id, live, err := r.Commands.LiveItem(ctx, callerOf(ctx), name, typed); live || err != nil {
		return id, err
	}
	item, err := r.findItem(ctx, name, typed)
	if err != nil {
		return "", err
	}
	return item.ID, nil
}

func (r mutations) findItem(ctx context.Context, name, typed string) (*queue.Item, error) {
	item, err := r.lookUpItem(ctx, present(ctx, name), typed)
	if err == nil && item == nil {
		err = fault.New(fault.NotFound, "the queue %s has no item %q", name, text.Clip(typed, 200)).Try("interlock queue items %s", name)
	}
	return item, err
}

func admissionModel(view projections.View, a queue.Admission) *model.Admission {
	return &model.Admission{View: view, ItemID: a.Item, Change: a.Change, Outcome: a.Outcome, Reason: optional(a.Reason), Detail: optional(a.Detail)}
}

// Item is null rather than an error when it cannot be read, since the admission itself is stored.
func (r admissionResolver) Item(ctx context.Context, admission *model.Admission) (*model.Item, error) {
	if admission.ItemID == "" && admission.Outcome != queue.Rejected {
		item, _ := r.Reader.FindItem(ctx, admission.View, admission.Change)
		return itemModel(admission.View, item), nil
	}
	item, _ := loadItem(ctx, admission.View, admission.ItemID)
	return item, nil
}

func (r mutations) Enqueue(ctx context.Context, input model.EnqueueInput) (*model.EnqueuePayload, error) {
	outcome, admissions, err := r.Commands.Enqueue(ctx, request(ctx, input.IdempotencyKey), input.Queue, commands.Wanted{
		Changes: input.Changes, Priority: valueOf(input.Priority), Strategy: valueOf(input.Strategy), Risk: valueOf(input.Risk), After: input.After,
	})
	if err != nil {
		return nil, err
	}
	r.Reader.Await(ctx, outcome.Position)
	return &model.EnqueuePayload{Position: outcome.Position, Admissions: mapped(admissions, func(a queue.Admission) *model.Admission {
		return admissionModel(present(ctx, input.Queue), a)
	})}, nil
}

func (r mutations) RetryItem(ctx context.Context, input model.RetryItemInput) (*model.RetryPayload, error) {
	id, err := r.itemID(ctx, input.Queue, input.Item)
	if err != nil {
		return nil, err
	}
	outcome, admission, err := r.Commands.Retry(ctx, request(ctx, input.IdempotencyKey), input.Queue, id)
	if err != nil {
		return nil, err
	}
	r.Reader.Await(ctx, outcome.Position)
	admission.Change = cmp.Or(admission.Change, input.Item)
	return &model.RetryPayload{Position: outcome.Position, Admission: admissionModel(present(ctx, input.Queue), admission)}, nil
}

func (r mutations) changeItem(
	ctx context.Context, name, typed string, change func(queue.ItemID) (commands.QueueOutcome, error),
) (*model.ItemPayload, error) {
	id, err := r.itemID(ctx, name, typed)
	if err != nil {
		return nil, err
	}
	outcome, err := change(id)
	if err != nil {
		return nil, err
	}
	item := readBack(ctx, r.Resolver, outcome.Position, func() (*model.Item, error) { return loadItem(ctx, present(ctx, name), id) })
	return &model.ItemPayload{Position: outcome.Position, Pending: outcome.State.IsPending(outcome.Events, id), Item: item}, nil
}

func (r mutations) RemoveItem(ctx context.Context, input model.RemoveItemInput) (*model.ItemPayload, error) {
	return r.changeItem(ctx, input.Queue, input.Item, func(id queue.ItemID) (commands.QueueOutcome, error) {
		return r.Commands.Cancel(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.Cancel{Item: id, Reason: valueOf(input.Reason)})
	})
}

func (r mutations) HoldItem(ctx context.Context, input model.HoldItemInput) (*model.ItemPayload, error) {
	return r.changeItem(ctx, input.Queue, input.Item, func(id queue.ItemID) (commands.QueueOutcome, error) {
		return r.Commands.Hold(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.Hold{Item: id, Reason: valueOf(input.Reason)})
	})
}

func (r mutations) ReleaseItem(ctx context.Context, input model.ReleaseItemInput) (*model.ItemPayload, error) {
	return r.changeItem(ctx, input.Queue, input.Item, func(id queue.ItemID) (commands.QueueOutcome, error) {
		return r.Commands.Release(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.Release{Item: id})
	})
}

func (r mutations) PrioritizeItem(ctx context.Context, input model.PrioritizeItemInput) (*model.ItemPayload, error) {
	return r.changeItem(ctx, input.Queue, input.Item, func(id queue.ItemID) (commands.QueueOutcome, error) {
		command := queue.Prioritize{Item: id, Priority: input.Priority, Reason: valueOf(input.Reason)}
		return r.Commands.Prioritize(ctx, request(ctx, input.IdempotencyKey), input.Queue, command)
	})
}
