package graph

import (
	"context"
	"errors"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func commitURI(place repo.Place, commit repo.CommitID) *string {
	if commit == "" {
		return nil
	}
	return new(place.URI(commit))
}

func enablementModel(place repo.Place, change enablement.Change) *model.QueueEnablementStatus {
	return &model.QueueEnablementStatus{
		State: change.State, EffectiveFromCommitURI: commitURI(place, change.Boundary), Version: change.Version,
		ChangedAtMs: change.ChangedAt.UnixMilli(), Actor: change.Actor, Reason: optional(change.Reason), StartsLineage: change.StartsLineage,
	}
}

func statusModel(q *projections.Queue, lookup projections.Lookup, answer projections.Answer) *model.QueueStatus {
	place := q.Place()
	return &model.QueueStatus{
		Queue: q, Answer: answer, Enablement: enablementModel(place, answer.Change), OperationalState: q.Operation.State,
		CommitURI: commitURI(place, answer.Commit), AnsweredForCommitURI: commitURI(place, answer.AnsweredFor),
		TipCommitURI: commitURI(place, lookup.Tip), TipObservedAt: optionalTime(lookup.ObservedAt),
	}
}

func (r queries) QueueStatus(ctx context.Context, name string, changeURI *string, viaFirstParent bool) (*model.QueueStatus, error) {
	q, err := r.Reader.Queue(ctx, present(ctx, name))
	if err != nil {
		return nil, err
	}
	if changeURI == nil {
		change, err := r.Reader.Enablement(ctx, q)
		return statusModel(q, projections.Lookup{}, projections.Answer{Change: change}), err
	}
	lookup, err := r.Reader.Lookup(ctx, q, []string{*changeURI}, viaFirstParent)
	if err != nil {
		return nil, err
	}
	return statusModel(q, lookup, lookup.Answers[0]), lookup.Answers[0].Err
}

func (r queries) QueueStatuses(ctx context.Context, name string, changeURIs []string, viaFirstParent bool) ([]*model.QueueStatusResult, error) {
	q, err := r.Reader.Queue(ctx, present(ctx, name))
	if err != nil {
		return nil, err
	}
	lookup, err := r.Reader.Lookup(ctx, q, changeURIs, viaFirstParent)
	if err != nil {
		return nil, err
	}
	results := make([]*model.QueueStatusResult, len(changeURIs))
	for i, answer := range lookup.Answers {
		results[i] = &model.QueueStatusResult{ChangeURI: changeURIs[i]}
		if refused, ok := errors.AsType[*fault.Error](answer.Err); ok {
			results[i].Error = &model.LookupError{Code: string(refused.Code), Message: refused.Message, Hint: optional(refused.Hint)}
		} else if answer.Err != nil {
			return nil, answer.Err
		} else {
			results[i].Status = statusModel(q, lookup, answer)
		}
	}
	return results, nil
}

func (r queueResolver) EnablementHistory(ctx context.Context, q *model.Queue, first *int, after *string) (*model.QueueEnablementStatusConnection, error) {
	return connect[model.QueueEnablementStatusConnection](pager[enablement.Change, model.QueueEnablementStatus]{
		kind: "enablement", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[enablement.Change], error) {
			return r.Reader.EnablementHistory(ctx, q.View, page)
		},
		convert: func(change enablement.Change) *model.QueueEnablementStatus { return enablementModel(q.Place, change) },
	}.page(first, after))
}

func (r mutations) enablementPayload(ctx context.Context, outcome commands.QueueOutcome, err error) (*model.EnablementPayload, error) {
	if err != nil {
		return nil, err
	}
	r.Reader.Await(ctx, outcome.Position)
	change := outcome.State.EnablementAfter(outcome.Events, callerOf(ctx).Actor)
	return &model.EnablementPayload{Position: outcome.Position, Changed: len(outcome.Events) > 0, Enablement: enablementModel(outcome.State.Place(), change)}, nil
}

func (r mutations) SetEnablement(ctx context.Context, input model.SetEnablementInput) (*model.EnablementPayload, error) {
	outcome, err := r.Commands.SetEnablement(ctx, request(ctx, input.IdempotencyKey), input.Queue, input.State,
		commands.Toggle{Reason: valueOf(input.Reason), ExpectedVersion: input.ExpectedVersion})
	return r.enablementPayload(ctx, outcome, err)
}

func (r mutations) RestartLineage(ctx context.Context, input model.RestartLineageInput) (*model.EnablementPayload, error) {
	outcome, err := r.Commands.RestartLineage(ctx, request(ctx, input.IdempotencyKey), input.Queue,
		commands.Toggle{Reason: input.Reason, ExpectedVersion: input.ExpectedVersion})
	return r.enablementPayload(ctx, outcome, err)
}
