package graph

import (
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func proposalModel(view projections.View, settings *queue.Settings, p *queue.Proposal) *model.Proposal {
	if p == nil {
		return nil
	}
	shown := &model.Proposal{
		Change: p.Change, Head: string(p.Head), Title: optional(p.Title), Author: optional(p.Author), Ready: p.Ready, State: p.State(),
		OpenedAt: p.OpenedAt, ClosedAt: optionalTime(p.ClosedAt),
	}
	if p.PullRequest != 0 {
		shown.URL = optional(settings.ForgeKind().PageOf(settings.Remote.Page(), p.PullRequest))
	}
	if request := p.Request; request != nil {
		shown.Base, shown.Commit, shown.RequestedAt = optionalText(request.Base), optionalText(request.Commit), &request.At
		shown.Evidence = mapped(request.Evidence, func(e queue.Evidence) *model.Evidence { return evidenceModel(view, e) })
	}
	if verdict := p.Verdict; verdict != nil && verdict.State == shown.State {
		if shown.Detail = optional(verdict.Detail); string(verdict.Base) != valueOf(shown.Base) {
			shown.Base, shown.Commit = optionalText(verdict.Base), nil
		}
	}
	return shown
}

func (r queueResolver) Proposals(ctx context.Context, q *model.Queue, first *int, after *string, closed bool) (*model.ProposalConnection, error) {
	summary, err := r.Reader.Queue(ctx, q.View)
	if err != nil {
		return nil, err
	}
	return connect[model.ProposalConnection](pager[*queue.Proposal, model.Proposal]{
		kind: "proposal", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[*queue.Proposal], error) {
			return r.Reader.Proposals(ctx, q.View, closed, page)
		},
		convert: func(p *queue.Proposal) *model.Proposal { return proposalModel(q.View, &summary.Settings, p) },
	}.page(first, after))
}

func (r queueResolver) Proposal(ctx context.Context, q *model.Queue, change string) (*model.Proposal, error) {
	summary, err := r.Reader.Queue(ctx, q.View)
	if err != nil {
		return nil, err
	}
	return r.findProposal(ctx, q.View, &summary.Settings, change)
}

func (r *Resolver) findProposal(ctx context.Context, view projections.View, settings *queue.Settings, change string) (*model.Proposal, error) {
	found, err := r.Reader.Proposal(ctx, view, settings.ChangeName(change))
	return proposalModel(view, settings, found), err
}

func (r mutations) proposalPayload(ctx context.Context, change string, outcome commands.QueueOutcome, err error) (*model.ProposalPayload, error) {
	if err != nil {
		return nil, err
	}
	return &model.ProposalPayload{Position: outcome.Position, Proposal: readBack(ctx, r.Resolver, outcome.Position, func() (*model.Proposal, error) {
		return r.findProposal(ctx, projections.View{Key: outcome.State.Key}, &outcome.State.Settings, change)
	})}, nil
}

func (r mutations) CheckProposal(ctx context.Context, input model.CheckProposalInput) (*model.ProposalPayload, error) {
	outcome, err := r.Commands.CheckProposal(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.CheckProposal{Change: input.Change})
	return r.proposalPayload(ctx, input.Change, outcome, err)
}

func (r mutations) MarkProposal(ctx context.Context, input model.MarkProposalInput) (*model.ProposalPayload, error) {
	outcome, err := r.Commands.MarkProposal(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.MarkProposal{Change: input.Change, Ready: input.Ready})
	return r.proposalPayload(ctx, input.Change, outcome, err)
}
