package planner

import (
	"slices"
	"time"
)

// Knowledge is what results have shown. The queue folds it from its events and keeps it in snapshots, so it is a
// bounded value that survives JSON, and no method changes what its receiver points to.
type Knowledge struct {
	// Failures are open: no change of theirs has left the line, but by landing. The oldest is first.
	Failures []Failure `json:"failures,omitempty"`
	// Cleared have been in a run that passed, and are still in line.
	Cleared []ID   `json:"cleared,omitempty"`
	Memory  Memory `json:"memory"`
}

// Result is how an attempt of a run ended.
type Result struct {
	// Run is unique to the attempt.
	Run     int
	Changes []ID
	Own     int
	Took    time.Duration
	// Inconclusive is a failure that says nothing of flakes or of how often changes are bad, such as a check that
	// could not be run. Its cause must still be found, and one such failure of a change alone ejects it.
	Inconclusive bool
}

// Failure is a failed attempt.
type Failure struct {
	Run int `json:"run"`
	// Changes are those of its changes that have not landed since, in order.
	Changes []ID `json:"changes"`
	// Own is what the run added when it was built, so it may exceed the changes that are left.
	Own          int  `json:"own"`
	Inconclusive bool `json:"inconclusive,omitempty"`
	// Splits counts the runs started since on a part of its own changes.
	Splits int `json:"splits,omitempty"`
	// Landings counts those since, up to overdueLandings.
	Landings int `json:"landings,omitempty"`
}

// Bounds on what is kept. The oldest goes first.
const (
	maxFailures = 256
	maxCleared  = 2 * Horizon
)

func (f Failure) own() []ID     { return f.Changes[max(len(f.Changes)-f.Own, 0):] }
func (f Failure) beneath() []ID { return f.Changes[:max(len(f.Changes)-f.Own, 0)] }

// Started notes a new run.
func (k Knowledge) Started(changes []ID) Knowledge {
	k.Failures = slices.Clone(k.Failures)
	for i, failure := range k.Failures {
		if slices.Contains(failure.own(), changes[len(changes)-1]) {
			k.Failures[i].Splits++
		}
	}
	return k
}

// Passed notes that every check of a run is green.
func (k Knowledge) Passed(result Result) Knowledge {
	k.Memory = k.Memory.passed(result.Took)
	cleared := slices.Concat(except(k.Cleared, result.Changes), result.Changes)
	k.Cleared = cleared[max(len(cleared)-maxCleared, 0):]
	return k.withoutFlakes(func(f Failure) bool { return containsAll(result.Changes, f.Changes) })
}

// Failed notes a failed attempt, whether or not the run is tried again.
func (k Knowledge) Failed(result Result) Knowledge {
	if !result.Inconclusive {
		k.Memory.FailTime = lately(k.Memory.FailTime, result.Took)
	}
	kept := k.Failures[max(len(k.Failures)-maxFailures+1, 0):]
	k.Failures = append(slices.Clip(kept), Failure{Run: result.Run, Changes: result.Changes, Own: result.Own, Inconclusive: result.Inconclusive})
	return k
}

// Landed notes that the target now has changes.
func (k Knowledge) Landed(changes []ID) Knowledge {
	k.Memory.Changes = k.Memory.Changes.add(len(changes), 0)
	k.Cleared = except(k.Cleared, changes)
	k.Failures = slices.Clone(k.Failures)
	for i, failure := range k.Failures {
		k.Failures[i].Changes = except(failure.Changes, changes)
		k.Failures[i].Landings = min(failure.Landings+1, overdueLandings)
	}
	return k.withoutFlakes(func(f Failure) bool { return len(f.Changes) == 0 })
}

// Ejected notes that a change has been found bad.
func (k Knowledge) Ejected(change ID) Knowledge {
	if slices.ContainsFunc(k.Failures, func(f Failure) bool { return !f.Inconclusive && slices.Contains(f.Changes, change) }) {
		k.Memory.Changes = k.Memory.Changes.add(0, 1)
	}
	return k.Left(change)
}

// Left notes that a change has left the line for any other reason, and nobody knows whether it was bad. It may return.
func (k Knowledge) Left(change ID) Knowledge {
	k.Cleared = except(k.Cleared, []ID{change})
	return k.without(func(f Failure) bool { return slices.Contains(f.Changes, change) })
}

// Forgotten drops every result that is still open, because the target or the checks are no longer what gave them.
func (k Knowledge) Forgotten() Knowledge { return Knowledge{Memory: k.Memory} }

func (k Knowledge) without(closed func(Failure) bool) Knowledge {
	if k.Failures = slices.DeleteFunc(slices.Clone(k.Failures), closed); len(k.Failures) == 0 {
		k.Failures = nil
	}
	return k
}

// withoutFlakes closes failures whose changes have all proved good.
func (k Knowledge) withoutFlakes(disproved func(Failure) bool) Knowledge {
	for _, failure := range k.Failures {
		if !failure.Inconclusive && disproved(failure) {
			k.Memory.Runs = k.Memory.Runs.add(0, 1)
		}
	}
	return k.without(disproved)
}

// except returns a new list, which is nil when empty, as it would be after JSON.
func except(changes, unwanted []ID) (rest []ID) {
	for _, id := range changes {
		if !slices.Contains(unwanted, id) {
			rest = append(rest, id)
		}
	}
	return rest
}
