package reactors

import (
	"cmp"
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// confirm reads again all that the forge says of a candidate that is about to land: the target's protection, each pull
// request, and the runs. Whatever has changed ends the candidate, or takes it out of its passed state.
func (r *reactor) confirm(ctx context.Context, state queue.State, candidate *queue.Candidate) error {
	items := itemsOf(state, candidate.Items())
	protected, err := r.Commands.ReadProtection(ctx, state)
	if err != nil {
		return err
	}
	survey, err := r.Commands.Survey(ctx, protected.State)
	if err != nil {
		return err
	}
	for _, item := range items {
		number, isPull := state.PullRequestOf(item)
		if !isPull {
			continue
		}
		dossier, err := survey.Revisit(ctx, number)
		if err == nil {
			err = survey.Complete(ctx, protected.State, &dossier)
		}
		if err == nil {
			_, err = r.record(ctx, landCause, queue.Assess{Item: item.ID, Requeues: item.Requeues, Dossier: dossier})
		}
		if err != nil {
			return err
		}
		// The follower may not have seen a cancellation yet.
		for _, instruction := range protected.State.Instructions(dossier) {
			if _, err := survey.Instruct(ctx, protected.State, dossier, instruction); err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(candidate.Evidence, func(e queue.Evidence) bool { return e.Definition.External }) {
		return nil
	}
	runs, err := survey.Forge.Runs(ctx, candidate.Commit)
	if err == nil {
		_, err = r.record(ctx, landCause, queue.ObserveRuns{Commit: candidate.Commit, Runs: runs})
	}
	return err
}

// send makes the open submission's push, or under PROVIDER_NATIVE asks the forge to merge. An error means that nothing was sent.
func (r *reactor) send(ctx context.Context, state queue.State) (repo.Push, error) {
	merge, native := state.NativeMerge()
	if !native {
		r.updateBranches(ctx, state)
		return r.Git.Land(ctx, state.Remote, state.Submission.Landing())
	}
	adapter, err := r.Forges.Open(ctx, state.Remote)
	if err != nil {
		return repo.Push{}, err
	}
	// The forge's rules may require the queue's own status.
	pull, err := adapter.PullRequest(ctx, merge.Number)
	if err == nil && pull.Head == merge.Head && pull.Target == state.Remote.Target {
		err = adapter.SetStatus(ctx, pull, forge.Status{State: forge.Passed, Description: "Passed, and being merged"})
	} else if err == nil {
		return repo.Push{Outcome: repo.PushRefused, Detail: "the pull request has just been pushed to or retargeted"}, nil
	}
	if err != nil {
		return repo.Push{}, err
	}
	_, err = adapter.Merge(ctx, merge)
	if _, throttled := forge.ThrottledUntil(err); throttled || forge.IsRefusal(err) {
		return repo.Push{}, err
	} else if err != nil {
		return repo.Push{Outcome: repo.PushUnclear, Detail: err.Error()}, nil
	}
	return repo.Push{Outcome: repo.PushAccepted}, nil
}

// look reads the target for the open submission's commit, or for the one that the forge says it merged.
func (r *reactor) look(ctx context.Context, state queue.State, report *queue.Resolve) (err error) {
	commit := state.Submission.Commit
	if merge, native := state.NativeMerge(); native {
		adapter, err := r.Forges.Open(ctx, state.Remote)
		if err != nil {
			return err
		}
		pull, err := adapter.PullRequest(ctx, merge.Number)
		if err != nil {
			return err
		}
		if report.Merged = pull.MergeCommit; pull.State == forge.Merged && report.Merged == "" {
			if report.Merged, err = r.Git.Tip(ctx, state.Remote); err != nil {
				return err
			}
		}
		commit = cmp.Or(report.Merged, commit)
	}
	report.Inspection, err = r.Git.Inspect(ctx, state.Remote, commit)
	return err
}
