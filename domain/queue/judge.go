package queue

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/text"
)

// judgeCandidates acts as soon as one check has ended without satisfying its candidate.
func (d *decision) judgeCandidates() {
	for {
		candidate := d.findCandidate(func(c *Candidate) bool { return slices.ContainsFunc(c.Evidence, Evidence.isRed) })
		if candidate == nil {
			break
		}
		d.judge(candidate, candidate.Evidence[slices.IndexFunc(candidate.Evidence, Evidence.isRed)])
	}
	if test := d.targetTest(); test != nil && test.State == CandidatePassed {
		d.clearTarget(!d.isRed(), fmt.Sprintf("%s passed at %s with no change on it", d.Remote.Target, test.Commit.Short()))
	}
}

func (d *decision) judge(candidate *Candidate, evidence Evidence) {
	rejected := CandidateRejected{candidate.ID, candidate.Attempt, evidence.Check, evidence.why()}
	switch {
	case candidate.Purpose == TargetTest && evidence.cause() == "":
		// CI that runs only what a commit affects has nothing to run here, and has shown that it works.
		d.emit(rejected)
		d.clearTarget(!d.isRed(), fmt.Sprintf("with no change on %s, %s", d.Remote.Target, evidence.outcome()))
	case candidate.Purpose == TargetTest:
		d.emit(rejected)
		d.condemnTarget(rejected.Detail)
	case !d.isRed() && d.mayRetry(candidate, evidence, rejected):
		d.retry(candidate, evidence)
	default:
		d.emit(rejected)
	}
}

// mayRetry reports whether the budget for the cause of a failure allows a rerun, and the planner wants one.
func (d *decision) mayRetry(candidate *Candidate, evidence Evidence, rejected CandidateRejected) bool {
	cause, spent := evidence.cause(), 0
	for _, earlier := range candidate.Earlier {
		if earlier.Check == evidence.Check && earlier.cause() == cause {
			spent++
		}
	}
	switch cause {
	case Infrastructure:
		return spent < d.Policy.Retries.Infrastructure
	case Provider:
		return spent < d.Policy.Retries.Provider
	case Flake:
		budget := d.Policy.Rules().FlakeRetries
		return !slices.ContainsFunc(candidate.ownSteps(), func(step Step) bool { return d.Item(step.Item).FlakeRetries >= budget }) &&
			(d.Policy.Mode != planner.Adaptive || Fold(d.State, event.Event{Stamp: d.Stamp, Payload: rejected}).wouldRepeat(candidate))
	}
	return false
}

// wouldRepeat reports whether, with a candidate just rejected, the planner would test the very same again.
func (s State) wouldRepeat(candidate *Candidate) bool {
	situation := s.outlook().Situation
	if slices.ContainsFunc(planner.Review(situation).Ejections, func(e planner.Ejection) bool { return slices.Contains(candidate.Changes, e.Change) }) {
		return false
	}
	proposal, found := planner.Next(situation)
	return found && slices.Equal(proposal.Changes, candidate.Changes)
}

// retry reruns one check as a new attempt. Outside CI needs a new branch to start on, which checks that fail together share.
func (d *decision) retry(candidate *Candidate, evidence Evidence) {
	retried := CheckRetried{Run: evidence.Run, Cause: evidence.cause(), NextAttempt: d.AttemptCount + 1}
	if evidence.Definition.External {
		retried.Branch = branchName(d.Name, candidate.ID, retried.NextAttempt)
		for _, other := range candidate.Evidence {
			if other.Check != evidence.Check && other.awaitsBranch() {
				retried.NextAttempt, retried.Branch = other.Attempt, other.Branch
			}
		}
	}
	d.emit(retried)
}

// review carries out the planner's verdicts until it has none. Each round ends a candidate or ejects an item.
func (d *decision) review() {
	for d.Submission == nil && d.BrokenGlass == nil && !d.isRed() && d.needsReview() && d.hasRoom() {
		d.reviewed = len(d.events)
		d.watchStreak()
		o := d.outlook()
		verdicts := planner.Review(o.Situation)
		if d.eject(o, verdicts.Ejections) {
			continue
		}
		for _, stop := range verdicts.Stops {
			d.invalidate(func(c *Candidate) bool {
				return slices.ContainsFunc(verdicts.Stops, func(other planner.Stop) bool { return other.Run == c.Attempt && other.Why == stop.Why })
			}, Why{Replanned, stop.Why})
		}
	}
}

// needsReview spares the planner the events that cannot change its mind.
func (d *decision) needsReview() bool {
	if len(d.Candidates) == 0 && len(d.Findings) == 0 {
		return false
	}
	if len(d.events) == 0 {
		// An earlier review may have run out of room.
		return d.reviewed < 0 && len(d.Findings) > 0 && d.occupied() == 0
	}
	_, first, _ := d.Line.First()
	emergency := first != "" && d.Item(first).Priority == Emergency
	return slices.ContainsFunc(d.events[max(d.reviewed, 0):], func(payload event.Payload) bool {
		switch e := payload.(type) {
		case CheckStarted, CheckAbandoned, CheckMisdirected, BranchesRemoved:
			return false
		case CandidatePublished:
			candidate := d.Candidate(e.Candidate)
			return candidate != nil && !candidate.holdsSlot()
		case ItemAdmitted, CandidateBuilt:
			return emergency
		}
		return true
	})
}

// eject carries out the ejections for one failure, and reports whether there were any.
func (d *decision) eject(o outlook, ejections []planner.Ejection) bool {
	for _, first := range ejections {
		finding := d.finding(first.Failure)
		if o.items[first.Change] == nil || d.doubts(finding) {
			continue
		}
		for _, ejection := range ejections {
			if item := o.items[ejection.Change]; item != nil && ejection.Failure == first.Failure {
				d.ejectItem(d.Item(item.ID), finding, ejection)
			}
		}
		return true
	}
	return false
}

// maxSharedDetailBytes bounds a failure's detail where a whole batch may have to repeat it in one append.
const maxSharedDetailBytes = 400

func (d *decision) ejectItem(item *Item, finding Finding, ejection planner.Ejection) {
	why := finding.Why
	if ejection.Why != "" {
		why.Detail = text.Clip(why.Detail, maxSharedDetailBytes) + "; " + ejection.Why
	}
	d.withdraw(item, Why{why.Reason, "it carries " + item.Change.Name + ", which was ejected"})
	switch {
	case ejection.Undecided:
		d.emit(ItemWasBlocked{Subject: item.subject(), Why: Why{BatchFailed, why.Detail}, Candidate: finding.Candidate})
	case finding.Inconclusive:
		d.emit(ItemWasBlocked{Subject: item.subject(), Why: why, Candidate: finding.Candidate})
	default:
		d.emit(ItemWasFailed{item.subject(), why, finding.Candidate})
	}
}

// refuse gives up a candidate that the remote will not take. With several items, the planner finds out which it objects to.
func (d *decision) refuse(candidate *Candidate, why Why) {
	switch items := candidate.Items(); {
	case candidate.Purpose == TargetTest:
		d.emit(CandidateRejected{Candidate: candidate.ID, Attempt: candidate.Attempt, Why: why})
		d.condemnTarget(why.Detail)
	case len(items) == 1:
		d.block(d.Item(items[0]), why)
	default:
		d.emit(CandidateRejected{Candidate: candidate.ID, Attempt: candidate.Attempt, Why: why})
	}
}
