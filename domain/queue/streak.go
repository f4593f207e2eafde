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
	// Unproven are the checks whose setbacks were forgotten, and that have not passed since. An outage of CI outlasts a
	// new head and a new policy, and must not get a new first victim with each.
	Unproven []string `json:"unproven,omitempty"`
}

// Setback is one failure of a Streak.
type Setback struct {
	Attempt   int         `json:"attempt"`
	Candidate CandidateID `json:"candidate"`
	Check     string      `json:"check"`
	// Suspects are its items, but for those that another candidate has passed with, unless that is all of them.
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
		// All have passed elsewhere, so this may well be how an outage begins.
		suspects = candidate.Items()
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

// forgotten keeps only which checks have yet to show that they can pass.
func (s Streak) forgotten() Streak {
	unproven := slices.Clone(s.Unproven)
	for _, setback := range s.Setbacks {
		if !slices.Contains(unproven, setback.Check) {
			unproven = append(unproven, setback.Check)
		}
	}
	return Streak{Unproven: unproven[max(len(unproven)-setbacksRemembered, 0):]}
}

// noteCheckPassed is for a pass on any candidate.
func (f *folding) noteCheckPassed(check string) {
	// While the target is in doubt, a candidate that passes may be its fix, and says nothing of the others.
	if f.Alarm == nil || f.Alarm.Check != check {
		f.endStreak(check)
	}
}

// endStreak notes that a check can pass.
func (f *folding) endStreak(check string) {
	if slices.Contains(f.Streak.Unproven, check) {
		f.Streak.Unproven = slices.DeleteFunc(slices.Clone(f.Streak.Unproven), func(name string) bool { return name == check })
	}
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
	setbacks := d.Streak.Setbacks
	i := slices.IndexFunc(setbacks, func(s Setback) bool { return s.Attempt == finding.Attempt && s.Check == finding.Check })
	// Only a pass that came after the failure vouches for CI: an outage also fails the runs that began before it.
	if finding.Check == "" || i < 0 && d.Streak.hasPassedSince(finding.Check, finding.StartedAt) {
		return false
	}
	unrelated := i >= 0 && slices.ContainsFunc(setbacks, setbacks[i].isUnrelatedTo)
	unproven := i >= 0 && slices.Contains(d.Streak.Unproven, finding.Check)
	switch {
	case d.Alarm != nil:
		// The target is tested for one check at a time, and a doubt about another waits its turn.
		return d.Alarm.Check == finding.Check || unrelated || unproven
	case unrelated:
		d.doubtTarget(finding.Check)
	case unproven:
		d.emit(TargetDoubted{d.Head, finding.Check, fmt.Sprintf("the check %s has not passed since it failed on an earlier head or policy", finding.Check)})
	}
	return d.Alarm != nil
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
