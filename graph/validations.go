package graph

import (
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func validationModel(view projections.View, v *queue.Validation) *model.Validation {
	if v == nil {
		return nil
	}
	return &model.Validation{
		Attempt: v.Attempt, Commit: string(v.Commit), Purpose: v.Purpose, State: v.State, Detail: optional(v.Detail),
		Base: optionalText(v.Base), Branch: optional(v.Branch), RequestedBy: v.RequestedBy, RequestedAt: v.RequestedAt,
		StartedAt: optionalTime(v.StartedAt), FinishedAt: optionalTime(v.FinishedAt),
		Evidence: mapped(v.Evidence, func(e queue.Evidence) *model.Evidence { return evidenceModel(view, e) }),
	}
}

func breakageModel(view projections.View, b *queue.Breakage) *model.Breakage {
	if b == nil {
		return nil
	}
	return &model.Breakage{
		View: view, ItemID: b.Culprit.Item, Number: b.Number, State: b.State, Detail: optional(b.Detail), DetectedCommit: string(b.Detected),
		Good: optionalText(b.Good), Bad: string(b.Bad), Runs: b.Runs, OpenedAt: b.OpenedAt, FixedBy: optionalText(b.FixedBy), ClosedAt: optionalTime(b.ClosedAt),
	}
}

func lastGreenModel(q *projections.Queue) *model.LastGreen {
	if green := q.PostMerge.LastGreen; green != "" {
		return &model.LastGreen{Commit: string(green), CommitURI: q.Place().URI(green), At: q.PostMerge.LastGreenAt}
	}
	return nil
}

// Culprit falls back on the read models for a landing that is older than the queue's own memory.
func (r breakageResolver) Culprit(ctx context.Context, b *model.Breakage) (*model.Item, error) {
	if b.ItemID != "" || b.State != queue.Found {
		return loadItem(ctx, b.View, b.ItemID)
	}
	q, err := r.Reader.Queue(ctx, b.View)
	if err != nil {
		return nil, err
	}
	lineage, err := r.Reader.Lineage(ctx, q, b.Bad)
	if err != nil || lineage == nil {
		return nil, err
	}
	return itemModel(q.View, lineage.Item), nil
}

func (r queueResolver) Validations(
	ctx context.Context, q *model.Queue, first *int, after *string, states []queue.ValidationState,
) (*model.ValidationConnection, error) {
	return connect[model.ValidationConnection](pager[*queue.Validation, model.Validation]{
		kind: "validation", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[*queue.Validation], error) {
			return r.Reader.Validations(ctx, q.View, states, page)
		},
		convert: func(v *queue.Validation) *model.Validation { return validationModel(q.View, v) },
	}.page(first, after))
}

func (r queueResolver) Validation(ctx context.Context, q *model.Queue, attempt int) (*model.Validation, error) {
	validation, err := r.Reader.Validation(ctx, q.View, attempt)
	return validationModel(q.View, validation), err
}

func (r queueResolver) Breakages(ctx context.Context, q *model.Queue, first *int, after *string) (*model.BreakageConnection, error) {
	return connect[model.BreakageConnection](pager[*queue.Breakage, model.Breakage]{
		kind: "breakage", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[*queue.Breakage], error) {
			return r.Reader.Breakages(ctx, q.View, page)
		},
		convert: func(b *queue.Breakage) *model.Breakage { return breakageModel(q.View, b) },
	}.page(first, after))
}

func (r statusResolver) Validation(ctx context.Context, status *model.QueueStatus) (*model.CommitValidation, error) {
	if status.Answer.Commit == "" {
		return nil, nil
	}
	covered, err := r.Reader.Coverage(ctx, status.Queue, status.Answer)
	show := func(v *queue.Validation) *model.Validation { return validationModel(status.Queue.View, v) }
	return &model.CommitValidation{Coverage: covered.Coverage, DecidedBy: show(covered.Deciding), Runs: mapped(covered.Own, show)}, err
}

func (r mutations) validationPayload(ctx context.Context, outcome commands.QueueOutcome, attempt int) *model.ValidationPayload {
	view := projections.View{Key: outcome.State.Key}
	return &model.ValidationPayload{Position: outcome.Position, Validation: readBack(ctx, r.Resolver, outcome.Position, func() (*model.Validation, error) {
		validation, err := r.Reader.Validation(ctx, view, attempt)
		return validationModel(view, validation), err
	})}
}

func (r mutations) RerunValidation(ctx context.Context, input model.RerunValidationInput) (*model.ValidationPayload, error) {
	if err := callerOf(ctx).RequireOn(access.Enqueue, input.Queue); err != nil {
		return nil, err
	}
	q, err := r.Reader.Queue(ctx, present(ctx, input.Queue))
	if err != nil {
		return nil, err
	}
	commit, err := r.Reader.Resolve(ctx, q, input.Commit)
	if err != nil {
		return nil, err
	}
	outcome, err := r.Commands.Rerun(ctx, request(ctx, input.IdempotencyKey), input.Queue, commit)
	if err != nil {
		return nil, err
	}
	return r.validationPayload(ctx, outcome, outcome.State.RerunAttempt(outcome.Events, commit)), nil
}

func (r mutations) CancelValidation(ctx context.Context, input model.CancelValidationInput) (*model.ValidationPayload, error) {
	outcome, err := r.Commands.CancelValidation(ctx, request(ctx, input.IdempotencyKey), input.Queue,
		queue.CancelValidation{Attempt: input.Attempt, Reason: valueOf(input.Reason)})
	if err != nil {
		return nil, err
	}
	payload := r.validationPayload(ctx, outcome, input.Attempt)
	if payload.Validation == nil && len(outcome.Events) == 0 {
		return nil, fault.New(fault.NotFound, "the queue %s has no post-merge run %d", input.Queue, input.Attempt).Try("interlock validation list %s", input.Queue)
	}
	return payload, nil
}
