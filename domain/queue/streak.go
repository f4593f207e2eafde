package queue

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/planner"
)

// Streak is the failures that no pass of their check has followed. Unrelated ones put the target in doubt.
type Streak struct {
	Setbacks []Setback `json:"setbacks,omitempty"`
	// PassedAt is when each check last passed.
	PassedAt keyed.Map[string, time.Time] `json:"passedAt"`
	// Before is what the planner had learned when the streak began. A red target takes it back to that.
	Before planner.Memory `json:"before"`
}

// Setback is one failure of a Streak.
type Setback struct {
	Attempt   int         `json:"attempt"`
	Candidate CandidateID `json:"candidate"`
	Check     string      `json:"check"`
	// Suspects are its items, but for those that another candidate has passed with.
	Suspects  []ItemID  `json:"suspects"`
	StartedAt time.Time `json:"startedAt"`
}

const (
	setbacksRemembered = 32
	// alarmingStreak is how many unrelated failures put the target in doubt although nobody is about to be ejected.
	alarmingStreak = 4
)

func (s Setback) isUnrelatedTo(other Setback) bool {
	return s.Check == other.Check && !slices.ContainsFunc(s.Suspects, func(id ItemID) bool { return slices.Contains(other.Suspects, id) })
}

func (f *folding) extendStreak(candidate *Candidate, finding Finding) {
	suspects := slices.DeleteFunc(candidate.Items(), func(id ItemID) bool {
		return f.findCandidate(func(c *Candidate) bool { return c.ID != candidate.ID && !c.holdsSlot() && c.carries(id) }) != nil
	})
	if len(suspects) == 0 {
		return
	}
	setbacks := f.Streak.Setbacks
	if len(setbacks) == 0 {
		f.Streak.Before = f.Knowledge.Memory
	} else if len(setbacks) == setbacksRemembered {
		// The first is kept, since its item may have been ejected before there was any doubt.
		setbacks = slices.Delete(slices.Clone(setbacks), 1, 2)
	}
	f.Streak.Setbacks = append(slices.Clip(setbacks), Setback{finding.Attempt, candidate.ID, finding.Check, suspects, finding.StartedAt})
}

// endStreak notes that a check can pass.
func (f *folding) endStreak(check string) {
	f.Streak.PassedAt = f.Streak.PassedAt.With(check, f.At)
	f.Streak.Setbacks = slices.DeleteFunc(slices.Clone(f.Streak.Setbacks), func(s Setback) bool { return s.Check == check })
}

// hasPassedSince reports whether the check has been seen to work at some time after a run of it began.
func (s Streak) hasPassedSince(check string, began time.Time) bool {
	at, _ := s.PassedAt.Get(check)
	return at.After(began)
}

// doubts reports whether a failure may be the target's or CI's, so that nobody can be ejected for it yet.
func (d *decision) doubts(finding Finding) bool {
	if finding.Check == "" || d.Streak.hasPassedSince(finding.Check, finding.StartedAt) {
		return false
	}
	setbacks := d.Streak.Setbacks
	i := slices.IndexFunc(setbacks, func(s Setback) bool { return s.Attempt == finding.Attempt && s.Check == finding.Check })
	if d.Alarm == nil && i >= 0 && slices.ContainsFunc(setbacks, setbacks[i].isUnrelatedTo) {
		d.doubtTarget(finding.Check)
	}
	return d.Alarm != nil && d.Alarm.Check == finding.Check
}

// watchStreak spares a long line the search for a culprit that does not exist.
func (d *decision) watchStreak() {
	var unrelated []Setback
	for _, setback := range slices.Backward(d.Streak.Setbacks) {
		if !d.Streak.hasPassedSince(setback.Check, setback.StartedAt) &&
			!slices.ContainsFunc(unrelated, func(other Setback) bool { return !setback.isUnrelatedTo(other) }) {
			unrelated = append(unrelated, setback)
		}
	}
	if d.Alarm == nil && len(unrelated) >= alarmingStreak {
		d.doubtTarget(unrelated[0].Check)
	}
}

func (d *decision) doubtTarget(check string) {
	d.emit(TargetDoubted{d.Head, check, fmt.Sprintf("the check %s failed on candidates that have no change in common", check)})
}
