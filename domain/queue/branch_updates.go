package queue

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// BranchUpdate puts the commit that a pull request lands as on its branch, in place of its revision. Only then can
// GitHub or GitLab see a squash or a rebase as its merge.
type BranchUpdate struct {
	Number           int
	Revision, Commit repo.CommitID
}

// BranchUpdates lists those that go before a candidate's landing. The candidate may be nil.
func (s State) BranchUpdates(c *Candidate) (updates []BranchUpdate) {
	if c == nil || !s.Policy.PullRequests.UpdateBranches || s.ForgeKind().MarksAnyCommit() {
		return nil
	}
	for _, step := range c.Remaining() {
		rewritten := (step.Strategy == repo.Squash || step.Strategy == repo.Rebase) && step.Commit != step.Revision
		if number, isPull := s.PullRequestOf(s.Item(step.Item)); isPull && rewritten {
			updates = append(updates, BranchUpdate{number, step.Revision, step.Commit})
		}
	}
	return updates
}

// IsOwnPush reports whether a pull request's head is one that a landing has put there, and so is no new revision.
func (s State) IsOwnPush(number int, head repo.CommitID) bool {
	return slices.ContainsFunc(s.Candidates, func(c *Candidate) bool {
		return slices.ContainsFunc(s.BranchUpdates(c), func(update BranchUpdate) bool { return update.Number == number && update.Commit == head })
	})
}
