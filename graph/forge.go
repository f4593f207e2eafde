package graph

import (
	"context"
	"encoding/json"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func forgeSetupModel(setup *commands.ForgeSetup) (*model.ForgeSetup, error) {
	if setup == nil {
		return nil, nil
	}
	described := &model.ForgeSetup{Plan: setup.Plan, Findings: mapped(setup.Findings, func(f forge.Finding) *model.ForgeFinding {
		return &model.ForgeFinding{Name: f.Name, Problem: f.Problem, Detail: f.Detail, Hint: optional(f.Hint)}
	})}
	var err error
	if setup.Backup != nil {
		described.Backup, err = json.Marshal(setup.Backup)
	}
	return described, err
}

func (r queueResolver) ForgeSetup(ctx context.Context, q *model.Queue) (*model.ForgeSetup, error) {
	if err := callerOf(ctx).RequireOn(access.Administer, q.Name); err != nil || q.Forge == nil {
		return nil, err
	}
	setup, err := r.Commands.ExamineForge(ctx, callerOf(ctx), q.Name)
	if err != nil {
		return nil, err
	}
	return forgeSetupModel(setup)
}

func (r mutations) FixForge(ctx context.Context, input model.FixForgeInput) (*model.FixForgePayload, error) {
	outcome, setup, err := r.Commands.FixForge(ctx, callerOf(ctx), input.Queue)
	if err != nil {
		return nil, err
	}
	r.Reader.Await(ctx, outcome.Position)
	described, err := forgeSetupModel(setup)
	return &model.FixForgePayload{Position: outcome.Position, Setup: described}, err
}

func (r itemResolver) PullRequest(ctx context.Context, item *model.Item) (*model.PullRequest, error) {
	assessment := item.Source.Assessment
	if assessment == nil {
		return nil, nil
	}
	q, err := r.loadQueue(ctx, item.View)
	if err != nil || q == nil {
		return nil, err
	}
	number, _ := forge.Number(item.Change, "")
	return &model.PullRequest{
		Number: number, URL: valueOf(q.Forge).PageOf(repo.Remote{URL: q.Repo}.Page(), number), Approvers: assessment.Approvers,
		Blockers: mapped(assessment.Blockers, func(b forge.Blocker) string { return b.Detail }),
	}, nil
}

// lookUpItem also takes a pull request's bare number or address. Digits that name none may start an item's id.
func (r *Resolver) lookUpItem(ctx context.Context, view projections.View, typed string) (*queue.Item, error) {
	if forge.MayName(typed) {
		if item, err := r.Reader.FindItem(ctx, view, r.Commands.ChangeName(ctx, callerOf(ctx), view.Name, typed)); item != nil || err != nil {
			return item, err
		}
	}
	return r.Reader.FindItem(ctx, view, typed)
}
