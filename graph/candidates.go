package graph

import (
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func candidateModel(view projections.View, c *projections.Candidate) *model.Candidate {
	if c == nil {
		return nil
	}
	return &model.Candidate{
		View: view, Source: c, ID: string(c.ID), Attempt: c.Attempt, Branch: c.Branch, State: c.State, Mergeability: c.Judged,
		Reason: optional(c.Reason), Detail: optional(c.Detail), Base: string(c.Base), Commit: string(c.Commit), Tree: optionalText(c.Tree),
		PolicyDigest: c.PolicyDigest, PathCount: c.PathCount, BuiltAt: c.BuiltAt, FinishedAt: optionalTime(c.FinishedAt),
		Purpose: c.Purpose, Rationale: c.Rationale, ParentID: optionalText(c.Parent), ExpectedHead: string(c.Over()),
		RerunBranches: c.RerunBranches, Steps: stepModels(view, c),
	}
}

func stepModels(view projections.View, c *projections.Candidate) []*model.Step {
	steps := make([]*model.Step, len(c.Steps))
	for i, step := range c.Steps {
		steps[i] = &model.Step{
			View: view, ItemID: step.Item, Change: step.Change, Revision: string(step.Revision), Strategy: step.Strategy, Commit: string(step.Commit),
			Inherited: i < c.Inherited, LandedSince: i < c.Landed,
		}
	}
	return steps
}

// heldCandidateModel is for a candidate from a state, which brings its evidence with it.
func heldCandidateModel(view projections.View, c *queue.Candidate) *model.Candidate {
	candidate := candidateModel(view, projections.CandidateOf(c))
	candidate.Results = new(projections.ResultsOf(c))
	return candidate
}

func currentCandidateModels(view projections.View, state *queue.State) []*model.Candidate {
	return mapped(state.Candidates, func(c *queue.Candidate) *model.Candidate { return heldCandidateModel(view, c) })
}

// heldCandidate returns a candidate from the state of a fixed view, which saves a query.
func heldCandidate(view projections.View, id queue.CandidateID) *queue.Candidate {
	if state, _, fixed := view.Moment(); fixed {
		return state.Candidate(id)
	}
	return nil
}

func loadCandidate(ctx context.Context, view projections.View, id queue.CandidateID) (*model.Candidate, error) {
	if id == "" {
		return nil, nil
	}
	if held := heldCandidate(view, id); held != nil {
		return heldCandidateModel(view, held), nil
	}
	candidate, err := loadersOf(ctx).candidates.load(ctx, view, id)
	return candidateModel(view, candidate), err
}

func (r queries) Candidate(ctx context.Context, id string, name *string) (*model.Candidate, error) {
	row, err := r.Reader.FindCandidate(ctx, callerOf(ctx), valueOf(name), id)
	return candidateModel(projections.View{Key: row.Queue}, row.Value), err
}

func (r queueResolver) Candidates(
	ctx context.Context, q *model.Queue, first *int, after *string, states []queue.CandidateState, search, item *string,
) (*model.CandidateConnection, error) {
	return connect[model.CandidateConnection](pager[*projections.Candidate, model.Candidate]{
		kind: "candidate", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[*projections.Candidate], error) {
			return r.Reader.Candidates(ctx, q.View, projections.CandidateFilter{States: states, Search: search, Item: item}, page)
		},
		convert: func(c *projections.Candidate) *model.Candidate { return candidateModel(q.View, c) },
	}.page(first, after))
}

func (queueResolver) CurrentCandidates(ctx context.Context, q *model.Queue) ([]*model.Candidate, error) {
	standing, err := loadersOf(ctx).standing(ctx, q.View)
	if err != nil {
		return nil, err
	}
	return currentCandidateModels(q.View, standing.state), nil
}

func (candidateResolver) Parent(ctx context.Context, c *model.Candidate) (*model.Candidate, error) {
	if c.Source.Parent == "" {
		return nil, nil
	}
	if held := heldCandidate(c.View, c.Source.Parent); held != nil && held.Attempt == c.Source.ParentAttempt {
		return heldCandidateModel(c.View, held), nil
	}
	parent, err := loadersOf(ctx).attempts.load(ctx, c.View, c.Source.ParentAttempt)
	return candidateModel(c.View, parent), err
}

func (r candidateResolver) Queue(ctx context.Context, c *model.Candidate) (*model.Queue, error) {
	return r.loadQueue(ctx, c.View)
}

func (r candidateResolver) Paths(ctx context.Context, c *model.Candidate) ([]string, error) {
	return r.Commands.ChangedPaths(ctx, callerOf(ctx), c.View.Name, c.Source.Blueprint)
}

func (stepResolver) Item(ctx context.Context, step *model.Step) (*model.Item, error) {
	return loadItem(ctx, step.View, step.ItemID)
}

func (r queries) Simulate(ctx context.Context, name string, changes []string, strategy *repo.Strategy) (*model.Simulation, error) {
	s, err := r.Commands.Simulate(ctx, callerOf(ctx), name, changes, valueOf(strategy))
	if err != nil {
		return nil, err
	}
	return &model.Simulation{
		Base: string(s.Base), Commit: optionalText(s.Commit), Tree: optionalText(s.Tree), Paths: s.Paths, Checks: s.Checks,
		Clean: !slices.ContainsFunc(s.Steps, func(step queue.SimulatedStep) bool { return step.Commit == "" }),
		Steps: mapped(s.Steps, func(step queue.SimulatedStep) *model.SimulatedStep {
			return &model.SimulatedStep{
				Change: step.Change, Revision: string(step.Revision), Strategy: step.Strategy, Commit: optionalText(step.Commit),
				Reason: optional(step.Reason), Detail: optional(step.Detail), Conflicts: step.Conflicts,
			}
		}),
	}, nil
}
