package queue

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Alarm is a head of the target on which a check may fail whatever is put on it, by its own fault or CI's.
type Alarm struct {
	// Number counts the queue's alarms from 1.
	Number int           `json:"number"`
	Commit repo.CommitID `json:"commit"`
	Check  string        `json:"check"`
	Detail string        `json:"detail"`
	Since  time.Time     `json:"since"`
	// Failures counts the tests of the bare commit. With none it is only in doubt, and with any it is red.
	Failures int       `json:"failures,omitempty"`
	FailedAt time.Time `json:"failedAt,omitzero"`
	// TestDue is true until the next test has ended.
	TestDue bool `json:"testDue,omitempty"`
	// TriedAgain is the number of the latest item to get another try as the fix.
	TriedAgain int `json:"triedAgain,omitempty"`
}

func (s Settings) isRed() bool { return s.Alarm != nil && s.Alarm.Failures > 0 }

func (s State) targetTest() *Candidate {
	return s.findCandidate(func(c *Candidate) bool { return c.Purpose == TargetTest })
}

func (s State) targetTestIsDue() bool {
	return s.Alarm != nil && s.Alarm.TestDue && s.targetTest() == nil
}

// nextTargetTest comes soon at first, since one failure may be a flake. With nobody waiting there is none.
func (s State) nextTargetTest() (time.Time, bool) {
	if !s.isRed() || s.Alarm.TestDue || s.Line.Len() == 0 {
		return time.Time{}, false
	}
	return s.Alarm.FailedAt.Add(s.Policy.RedTargetInterval.Std() >> max(4-s.Alarm.Failures, 0)), true
}

func (s State) planTargetTest() Plan {
	return Plan{
		Recipe: repo.Recipe{Base: s.Alarm.Commit, Onto: s.Alarm.Commit}, Purpose: TargetTest, PolicyVersion: s.PolicyVersion, Red: s.isRed(),
		Rationale: fmt.Sprintf("it shows whether the check %s fails with no change on the target", s.Alarm.Check),
	}
}

// planSearchForFix tries each item on a red target, newest first. Those that were already waiting when it turned red
// go one at a time, so that an outage does not cost a run in every slot.
func (s State) planSearchForFix() (Plan, bool) {
	// A fix that has passed ends the search, except for an emergency that could land through what holds the fix back.
	found := s.findCandidate(func(c *Candidate) bool { return !c.holdsSlot() }) != nil
	isHeld := s.Submission == nil && s.landsHotfixes() && s.findCandidate(s.mayLand) == nil
	if found && !isHeld || len(s.Candidates) >= s.Policy.MaxCandidates() {
		return Plan{}, false
	}
	var best *Item
	var items []ItemID
	for _, id := range s.Line.All() {
		item := s.Item(id)
		isLikelier := best == nil || item.Priority == best.Priority && !item.QueuedAt.Before(best.QueuedAt)
		mayStart := item.Priority == Emergency || !found && (len(s.Candidates) == 0 || item.QueuedAt.After(s.Alarm.Since))
		if item.TriedAsFix == s.Alarm.Number || !isLikelier || !mayStart || s.findCandidate(func(c *Candidate) bool { return c.carries(id) }) != nil {
			continue
		}
		// Standing on the try of a change that it waits for could go beyond limits.depth.
		barsCompany := func(id ItemID) bool {
			return s.Item(id).goesAlone() || s.findCandidate(func(c *Candidate) bool { return c.carries(id) }) != nil
		}
		if stack, whole := s.withDependencies(nil, item); whole && (len(stack) == 1 || !slices.ContainsFunc(stack, barsCompany)) {
			best, items = item, stack
		}
	}
	if best == nil {
		return Plan{}, false
	}
	purpose := planner.Probe
	if best.Priority == Emergency && len(items) == 1 {
		purpose = planner.Hotfix
	}
	return s.plan(items, purpose, "the target is red, and this may be the fix"), true
}

// nextToTryAgain takes the items in turn, newest first, once all have failed on a red target. The fix may be among
// them, and have failed of a flake or an outage.
func (s State) nextToTryAgain() ItemID {
	if _, untried := s.planSearchForFix(); untried || len(s.Candidates) > 0 {
		return ""
	}
	var newest, next Item
	for _, id := range s.Line.All() {
		item := s.Item(id)
		if item.Number > newest.Number {
			newest = *item
		}
		if item.Number > next.Number && item.Number < s.Alarm.TriedAgain {
			next = *item
		}
	}
	return cmp.Or(next.ID, newest.ID)
}

// withDependencies appends an item to stack, after all that it waits for. It fails if one cannot be built now.
func (s State) withDependencies(stack []ItemID, item *Item) (_ []ItemID, whole bool) {
	if item == nil || !item.State.IsInLine() || s.isSeparated(item) || len(stack) >= planner.MaxCarried {
		return nil, false
	}
	for _, dependency := range item.Dependencies {
		if slices.Contains(stack, dependency.Item) {
			continue
		}
		if stack, whole = s.withDependencies(stack, s.Item(dependency.Item)); !whole {
			return nil, false
		}
	}
	return append(stack, item.ID), len(stack) < planner.MaxCarried
}

// makeRoomForHotfix takes a slot from the tests of an alarm, which the planner knows nothing of.
func (d *decision) makeRoomForHotfix() {
	_, first, waiting := d.Line.First()
	if d.Alarm == nil || !waiting || d.Item(first).Priority != Emergency || d.hasFreeSlot() {
		return
	}
	for i, candidate := range slices.Backward(d.Candidates) {
		if !candidate.holdsSlot() || candidate.Purpose == planner.Hotfix {
			continue
		}
		without := d.State
		without.Candidates = slices.Delete(slices.Clone(d.Candidates), i, i+1)
		if plan, due := without.NextBuild(); due && plan.Purpose == planner.Hotfix && !slices.Equal(plan.Items, candidate.Items()) {
			d.invalidate(func(c *Candidate) bool { return c == candidate }, Why{Replanned, "an emergency took its slot"})
		}
		return
	}
}

// condemnTarget records that the bare target failed.
func (d *decision) condemnTarget(detail string) {
	if !d.isRed() {
		if d.Alarm.Commit != d.Head {
			d.clearTarget(false, fmt.Sprintf("%s failed by itself, but the target has since moved on", d.Alarm.Commit.Short()))
			return
		}
		d.invalidate(func(*Candidate) bool { return true }, Why{TargetRed, d.Remote.Target + " fails with no change on it"})
	}
	d.emit(TargetWasFailed{Commit: d.Alarm.Commit, Check: d.Alarm.Check, Detail: detail, Refunded: d.wronglyEjected()})
}

// wronglyEjected lists the items that were ejected for the failures which led to the alarm.
func (s State) wronglyEjected() (items []ItemID) {
	for _, setback := range s.Streak.Setbacks {
		for _, id := range setback.Suspects {
			item := s.Item(id)
			if item != nil && item.State == ItemFailed && !item.Refunded && item.Candidate == setback.Candidate && setback.Check == s.Alarm.Check && !slices.Contains(items, id) {
				items = append(items, id)
			}
		}
	}
	return items
}

// clearTarget ends the alarm. Unless the target was innocent all along, the failures on it count against nobody.
func (d *decision) clearTarget(innocent bool, detail string) {
	wasRed := d.isRed()
	d.invalidate(func(c *Candidate) bool { return c.holdsSlot() && (wasRed || c.Purpose == TargetTest) }, Why{Replanned, detail})
	d.emit(TargetCleared{Commit: d.Alarm.Commit, Check: d.Alarm.Check, Innocent: innocent, Detail: detail})
}

// EjectedSince lists, oldest first, the items that their checks have put out of the line since a time.
func (s State) EjectedSince(since time.Time) (items []*Item) {
	for _, id := range s.SetAside.All() {
		if item := s.Item(id); !item.EjectedAt.IsZero() && !item.EjectedAt.Before(since) {
			items = append(items, item)
		}
	}
	return items
}

func (f *folding) changeAlarm(edit func(*Alarm)) {
	alarm := *f.Alarm
	edit(&alarm)
	f.Alarm = &alarm
}

func (e TargetDoubted) fold(f *folding) {
	f.AlarmCount++
	f.Alarm = &Alarm{Number: f.AlarmCount, Commit: e.Commit, Check: e.Check, Detail: e.Detail, Since: f.At, TestDue: true}
}

func (e TargetWasFailed) fold(f *folding) {
	if !f.isRed() {
		f.forgive()
	}
	for _, id := range e.Refunded {
		f.changeItem(id, func(item *Item) {
			f.refund(item)
			item.Detail += "; the target then failed by itself, so this is not held against it"
		})
	}
	f.changeAlarm(func(alarm *Alarm) {
		alarm.Detail, alarm.FailedAt, alarm.TestDue = e.Detail, f.At, false
		alarm.Failures++
	})
}

func (e TargetRetestRequested) fold(f *folding) {
	f.changeAlarm(func(alarm *Alarm) { alarm.TestDue = true })
	if e.TryAgain != "" {
		f.changeItem(e.TryAgain, func(item *Item) { item.TriedAsFix = 0 })
		f.changeAlarm(func(alarm *Alarm) { alarm.TriedAgain = f.Item(e.TryAgain).Number })
	}
}

func (e TargetCleared) fold(f *folding) {
	if test := f.targetTest(); test != nil {
		f.finishCandidate(test.ID, CandidatePassed, Why{})
	}
	if f.Alarm = nil; e.Innocent {
		f.endStreak(e.Check)
	} else {
		f.forgive()
	}
}

// forgive takes back all that was learned from the streak, and the reruns that it cost.
func (f *folding) forgive() {
	if len(f.Streak.Setbacks) > 0 {
		f.Knowledge.Memory = f.Streak.Before
	}
	for _, setback := range f.Streak.Setbacks {
		for _, id := range setback.Suspects {
			if item := f.Item(id); item != nil && item.FlakeRetries > 0 {
				f.changeItem(id, func(item *Item) { item.FlakeRetries = 0 })
			}
		}
	}
	f.forgetResults()
}

// refund takes back a failed item's latest failure.
func (f *folding) refund(item *Item) {
	item.Failures, item.Refunded = max(item.Failures-1, 0), true
	f.Failures = f.Failures.With(item.Change.Revision, item.Failures, failuresRemembered)
}
