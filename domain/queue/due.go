package queue

import (
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
)

// NextPublication returns the candidate whose branch or permit is not on the remote yet.
func (s State) NextPublication() (*Candidate, bool) {
	candidate := s.findCandidate(s.awaitsPublication)
	return candidate, candidate != nil
}

// Unpublished lists all such candidates, oldest first.
func (s State) Unpublished() []*Candidate {
	return slices.DeleteFunc(slices.Clone(s.Candidates), func(c *Candidate) bool { return !s.awaitsPublication(c) })
}

// awaitsPublication heeds the switches, since pushing the branch is what starts outside CI.
func (s State) awaitsPublication(c *Candidate) bool {
	return !c.Published && (s.tests(c.Purpose) || s.breaksGlass(c))
}

// Publication is what to push for the candidate.
func (c *Candidate) Publication() repo.Publication {
	branches := c.Branches()
	return repo.Publication{Commit: c.Commit, Branch: branches[len(branches)-1], Permit: c.Permit}
}

// NextLanding returns the candidate to submit, and the earliest time for it.
func (s State) NextLanding() (candidate *Candidate, notBefore time.Time, found bool) {
	candidate = s.findCandidate(s.mayLand)
	// A landing needs the forge to confirm its pull requests.
	if candidate == nil || s.ForgeTrouble != nil {
		return nil, time.Time{}, false
	}
	if s.landsAnything() && !s.isRed() && s.BrokenGlass == nil {
		run, chosen := planner.Landing(s.outlook().Situation)
		candidate = s.findCandidate(func(c *Candidate) bool { return chosen && c.Attempt == run.Number })
	}
	if candidate == nil || !s.mayLand(candidate) || !candidate.Published {
		return nil, time.Time{}, false
	}
	return candidate, candidate.MissedAt.Add(retryDelay(candidate.Misses)), true
}

// mayLand is all that exactness and the switches ask of a candidate. The planner only chooses among those.
func (s State) mayLand(c *Candidate) bool {
	if s.Submission != nil || !s.hasAuthority() || c.State != CandidatePassed || c.Purpose == TargetTest {
		return false
	}
	if s.BrokenGlass != nil {
		return s.breaksGlass(c) && s.Operation.State != OperationFrozen
	}
	return s.landsAnything() || s.landsHotfixes() && len(c.Remaining()) == 1 && s.Item(c.Remaining()[0].Item).Priority == Emergency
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

// AtRest reports whether nothing in the queue can move until someone acts on it, a freeze window ends or a red target
// mends. Read models ask after every event, so the planner is asked last.
func (s State) AtRest() bool {
	if s.AwaitsReconciling() {
		return false
	}
	_, publishing := s.NextPublication()
	_, next, claimable := s.NextClaim()
	if publishing || claimable && next.Proposal == "" || s.awaitsVerdict() || s.awaitsForge() || s.Submission != nil && !s.awaitsOperator() || slices.ContainsFunc(s.Candidates, s.mayLand) {
		return false
	}
	for trial, evidence := range s.checks() {
		if _, timed := s.deadlineSince(trial, evidence, time.Time{}); timed || evidence.Status == CheckRunning {
			return false
		}
	}
	_, _, validating := s.NextValidation()
	_, offering := s.NextValidationBranch()
	_, bisecting := s.NextBisection()
	_, verifying := s.NextVerifiedMove()
	return !validating && !offering && !bisecting && !verifying && !s.hasBuildDue() && s.Settled()
}

func (s State) hasBuildDue() bool {
	if _, first, found := s.Line.First(); found && len(s.Candidates) == 0 && s.Alarm == nil && s.startsChecks() {
		if item := s.Item(first); len(item.Dependencies) == 0 && item.Behind == "" {
			return true
		}
	}
	_, due := s.NextBuild()
	return due
}
