package queue

import (
	"fmt"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Reversal describes the commit that undoes a landed item. over is the commit that its step was built on.
func (i *Item) Reversal(over repo.CommitID, actor, reason string) (repo.Reversal, error) {
	if i.State != ItemCompleted {
		return repo.Reversal{}, fault.New(fault.FailedPrecondition, "%s is %s, and only an item that has landed can be reverted", i.Change.Name, i.State)
	}
	message := fmt.Sprintf("Revert \"%s\"\n\nThis reverts %s, which landed as %s.\n", i.Change.Title, i.Change.Name, i.LandedCommit)
	if reason != "" {
		message += "\n" + reason + "\n"
	}
	return repo.Reversal{Landed: i.LandedCommit, Over: over, Message: message + "\nRequested-by: " + actor + "\n"}, checkReason(reason)
}

// Reverting returns the item in line that reverts another, or nil.
func (s State) Reverting(id ItemID) *Item {
	for _, item := range s.Items.All() {
		if item.Reverts == id && item.isWanted() {
			return item
		}
	}
	return nil
}

// RevertBranch names the branch of a revert, or says why none can be queued.
func (s State) RevertBranch(item *Item, built repo.Build) (string, error) {
	if err := s.requireUnarchived(); err != nil {
		return "", err
	}
	switch obstacle := built.Obstacle; {
	case !s.admits():
		return "", fault.New(fault.FailedPrecondition, "the queue %s is being drained, and takes no changes", s.Name).Try("interlock queue resume %s", s.Name)
	case obstacle == nil:
		return fmt.Sprintf("revert/%s/%.8s-%.7s", s.Name, item.ID, built.Steps[0].Commit), nil
	case obstacle.Kind == repo.NothingToLand:
		return "", fault.New(fault.FailedPrecondition, "%s no longer has what %s changed, so there is nothing to revert", s.Remote.Target, item.Change.Name)
	case obstacle.Kind == repo.Conflict:
		return "", fault.New(fault.FailedPrecondition, "reverting %s conflicts with later changes in %s", item.Change.Name, clip(text.List(obstacle.Paths, 10))).
			Try("revert %s by hand on a branch, and queue that", item.LandedCommit.Short())
	default:
		return "", fault.New(fault.FailedPrecondition, "%s cannot be reverted: %s", item.Change.Name, clip(obstacle.Detail))
	}
}

// RevertAdmission answers a repeated request to revert an item, from what it first led to or else from the state.
func (s State) RevertAdmission(events []event.Payload, id ItemID) Admission {
	var change repo.Change
	if item := s.Reverting(id); item != nil {
		change = item.Change
	}
	for _, payload := range events {
		switch e := payload.(type) {
		case ItemAdmitted:
			change.Name = e.Change
		case ItemRequeued:
			change.Name = e.Change
		case AdmissionRejected:
			change.Name = e.Change
		}
	}
	return s.Admission(events, change)
}

// Beneath returns the commit that an item's step was built on.
func (b Blueprint) Beneath(id ItemID) repo.CommitID {
	beneath := b.Base
	for _, step := range b.Steps {
		if step.Item == id {
			break
		}
		beneath = step.Commit
	}
	return beneath
}
