package queue

import (
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Plan is a candidate to build.
type Plan struct {
	// Items go with the recipe's steps.
	Items  []ItemID
	Recipe repo.Recipe
}

// NextBuild plans the next candidate: the first item in line that waits for no other, alone, on the target's head.
func (s State) NextBuild() (Plan, bool) {
	if len(s.Candidates) > 0 || !s.startsChecks() {
		return Plan{}, false
	}
	for _, id := range s.Line.All() {
		if item := s.Item(id); len(item.Dependencies) == 0 {
			step := s.stepRecipe(item.Change, item.strategyUnder(s.Policy), item.CommitDate)
			return Plan{Items: []ItemID{id}, Recipe: repo.Recipe{Base: s.Head, Onto: s.Head, Steps: []repo.StepRecipe{step}}}, true
		}
	}
	return Plan{}, false
}

func (s State) stepRecipe(change repo.Change, strategy repo.Strategy, date time.Time) repo.StepRecipe {
	step := repo.StepRecipe{Change: change.Name, Revision: change.Revision, Strategy: strategy, At: date}
	kind := "branch"
	switch change.Ref {
	case "":
		kind = "commit"
	case change.Name:
		kind = "ref"
	}
	step.Message = fmt.Sprintf("Merge %s '%s' into %s\n\n%s\n", kind, change.Name, s.Remote.Target, change.Title)
	for _, commit := range change.Commits {
		if _, landed := s.Landed.Get(commit); landed {
			step.Since = append(step.Since, commit)
		}
	}
	return step
}

// NextPublication returns the candidate whose branch or permit is not on the remote yet.
func (s State) NextPublication() (*Candidate, bool) {
	for _, candidate := range s.Candidates {
		// Pushing the branch is what starts outside CI.
		if !candidate.Published && s.startsChecks() {
			return candidate, true
		}
	}
	return nil, false
}

// Publication is what to push for the candidate.
func (c *Candidate) Publication() repo.Publication {
	return repo.Publication{Commit: c.Commit, Branch: c.Branch, Permit: c.Permit}
}

// NextLanding returns the candidate to submit, and the earliest time for it.
func (s State) NextLanding() (candidate *Candidate, notBefore time.Time, found bool) {
	if s.Submission != nil || !s.movesTarget() {
		return nil, time.Time{}, false
	}
	for _, candidate := range s.Candidates {
		if candidate.Published && candidate.Mergeability() == Mergeable {
			return candidate, candidate.MissedAt.Add(retryDelay(candidate.Misses)), true
		}
	}
	return nil, time.Time{}, false
}

// retryDelay is the pause after a number of pushes that moved nothing.
func retryDelay(pushes int) time.Duration {
	return 250 * time.Millisecond << (2 * min(max(pushes-1, 0), MaxPushes-1))
}

// maxRemovalsAtOnce bounds one push that deletes refs.
const maxRemovalsAtOnce = 100

// ExpiredLeftovers returns refs whose grace period is over.
func (s State) ExpiredLeftovers(now time.Time) []Leftover {
	var expired []Leftover
	for _, leftover := range s.Leftovers.All() {
		if now.Before(leftover.Since.Add(s.Policy.BranchGrace.Std())) || len(expired) == maxRemovalsAtOnce {
			break
		}
		expired = append(expired, leftover)
	}
	return expired
}

// AtRest reports whether nothing in the queue can move until someone acts on it.
func (s State) AtRest() bool {
	_, building := s.NextBuild()
	_, publishing := s.NextPublication()
	_, _, landing := s.NextLanding()
	_, _, claimable := s.NextClaim()
	if building || publishing || landing || claimable || s.Submission != nil && !s.awaitsOperator() {
		return false
	}
	_, _, validating := s.NextValidation()
	_, offering := s.NextValidationBranch()
	_, bisecting := s.NextBisection()
	_, verifying := s.NextVerifiedMove()
	if validating || offering || bisecting || verifying {
		return false
	}
	for trial, evidence := range s.checks() {
		if _, timed := trial.deadline(evidence); timed || evidence.Status == CheckRunning {
			return false
		}
	}
	return s.Settled()
}
