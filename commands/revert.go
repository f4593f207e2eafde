package commands

import (
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Undo is a landed item to revert. Item and Over are history, which never changes.
type Undo struct {
	Item *queue.Item
	// Over is the commit that the item's step was built on.
	Over     repo.CommitID
	Priority queue.Priority
	Reason   string
}

// Revert pushes a branch that undoes a landed item, and queues it like any other change.
func (s *Service) Revert(ctx context.Context, request Request, name string, undo Undo) (QueueOutcome, queue.Admission, error) {
	outcome, repeated, err := s.load(ctx, request, access.Enqueue, name)
	if err != nil {
		return outcome, queue.Admission{}, err
	}
	if already := outcome.State.Reverting(undo.Item.ID); repeated || already != nil {
		if !repeated {
			err = outcome.State.CheckSamePriority(already, undo.Priority)
		}
		return outcome, outcome.State.RevertAdmission(outcome.Events, undo.Item.ID), err
	}
	if err := checkPriority(request.Caller, name, undo.Priority); err != nil {
		return outcome, queue.Admission{}, err
	}
	if err := outcome.State.CheckUnreviewed(request.Caller); err != nil {
		return outcome, queue.Admission{}, err
	}
	if err := s.allowMore(ctx, outcome.State.Tenant, access.Items, 1); err != nil {
		return outcome, queue.Admission{}, err
	}
	branch, err := s.pushRevert(ctx, outcome.State, request.Caller.Actor, undo)
	if err != nil {
		return outcome, queue.Admission{}, err
	}
	command, changes, err := s.resolve(ctx, request.Caller, outcome.State, Wanted{Changes: []string{branch}, Priority: undo.Priority, revert: true})
	if err != nil {
		return outcome, queue.Admission{}, err
	}
	command.Changes[0].Reverts = undo.Item.ID
	outcome, err = s.decide(ctx, request, name, "revert_item", command)
	return outcome, outcome.State.Admission(outcome.Events, changes[0]), err
}

// pushRevert dates the commit by the landing, so that a repeat over the same head makes the same branch.
func (s *Service) pushRevert(ctx context.Context, state queue.State, actor string, undo Undo) (branch string, err error) {
	reversal, err := undo.Item.Reversal(undo.Over, actor, undo.Reason)
	if err != nil {
		return "", err
	}
	head, err := s.ports.Git.Tip(ctx, state.Remote)
	if err != nil {
		return "", err
	}
	built, err := s.ports.Git.Revert(ctx, state.Remote, head, reversal, undo.Item.UpdatedAt)
	if err != nil {
		return "", err
	}
	if branch, err = state.RevertBranch(undo.Item, built); err != nil {
		return "", err
	}
	refusal, err := s.ports.Git.MoveBranch(ctx, state.Remote, repo.BranchMove{Branch: branch, To: built.Steps[0].Commit})
	if refusal != "" {
		err = fault.New(fault.FailedPrecondition, "the branch %s could not be pushed: %s", branch, refusal)
	}
	return branch, err
}
