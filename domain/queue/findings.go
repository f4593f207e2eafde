package queue

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
)

// Finding is a failed attempt, with what the planner's Failure leaves out.
type Finding struct {
	Attempt   int         `json:"attempt"`
	Candidate CandidateID `json:"candidate"`
	// Check is empty when the remote refused the candidate.
	Check string `json:"check,omitempty"`
	Why
	// Inconclusive findings spend no failure budget.
	Inconclusive bool      `json:"inconclusive,omitempty"`
	StartedAt    time.Time `json:"startedAt"`
}

// finding returns the last of an attempt's, of which there are several if its checks failed one after another.
func (s State) finding(attempt int) Finding {
	for _, finding := range slices.Backward(s.Findings) {
		if finding.Attempt == attempt {
			return finding
		}
	}
	panic(fmt.Sprintf("attempt %d is no open failure", attempt))
}

func (c *Candidate) result(attempt int, now time.Time) planner.Result {
	return planner.Result{Run: attempt, Changes: c.Changes, Own: c.own(), Took: now.Sub(c.began(now))}
}

// learn replaces the planner's knowledge, and keeps a finding for each failure that is still open.
func (f *folding) learn(knowledge planner.Knowledge) {
	f.Knowledge = knowledge
	closed := func(finding Finding) bool {
		return !slices.ContainsFunc(knowledge.Failures, func(failure planner.Failure) bool { return failure.Run == finding.Attempt })
	}
	if slices.ContainsFunc(f.Findings, closed) {
		f.Findings = slices.DeleteFunc(slices.Clone(f.Findings), closed)
	}
}

// notePass is called once for a candidate, when its evidence first turns green.
func (f *folding) notePass(candidate *Candidate) {
	if candidate.Purpose == TargetTest || f.isRed() {
		return
	}
	f.learn(f.Knowledge.Passed(candidate.result(candidate.Attempt, f.At)))
}

// noteFailure records a check's failure, or with no check the remote's refusal. One that is rerun at once is news only
// to the planner that reasons about flakes.
func (f *folding) noteFailure(candidate *Candidate, check string, why Why, rerun bool) {
	if candidate.Purpose == TargetTest {
		return
	}
	finding := Finding{Attempt: candidate.Attempt, Candidate: candidate.ID, Check: check, Why: why, Inconclusive: true, StartedAt: candidate.began(f.At)}
	// A remote that refuses, or CI that skips, is at work.
	answered := true
	if i := candidate.evidenceIndex(check); i >= 0 {
		evidence := candidate.Evidence[i]
		finding.Attempt, finding.Inconclusive = evidence.Attempt, !evidence.blamesTheChange()
		f.keepAuditing(candidate, evidence)
		answered = evidence.cause() == ""
	}
	if f.isRed() {
		f.changeItem(candidate.Steps[len(candidate.Steps)-1].Item, func(item *Item) { item.TriedAsFix = f.Alarm.Number })
		return
	}
	if !answered {
		f.extendStreak(candidate, finding)
	}
	if rerun && (finding.Inconclusive || f.Policy.Mode != planner.Adaptive) {
		return
	}
	result := candidate.result(finding.Attempt, f.At)
	result.Inconclusive = finding.Inconclusive
	f.Findings = append(slices.Clip(f.Findings), finding)
	f.learn(f.Knowledge.Failed(result))
}

// keepAuditing makes a check that failed in a full run required of those items from now on. Otherwise the runs that
// look for the culprit would pass without it.
func (f *folding) keepAuditing(candidate *Candidate, evidence Evidence) {
	for _, step := range candidate.Remaining() {
		if evidence.Sampled && !slices.Contains(f.Item(step.Item).AuditedBy, evidence.Check) {
			f.changeItem(step.Item, func(item *Item) { item.AuditedBy = append(slices.Clip(item.AuditedBy), evidence.Check) })
		}
	}
}

// noteDeparture tells the planner of an item that leaves the line without landing.
func (f *folding) noteDeparture(item *Item) {
	if item.State == ItemFailed {
		f.learn(f.Knowledge.Ejected(item.plannerID()))
	} else {
		f.learn(f.Knowledge.Left(item.plannerID()))
	}
}

// forgetResults is for when the target or the checks are no longer what gave them.
func (f *folding) forgetResults() {
	f.learn(f.Knowledge.Forgotten())
	f.Streak = f.Streak.forgotten()
}
