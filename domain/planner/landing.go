package planner

import (
	"cmp"
	"slices"
)

// noRun is the number of none.
const noRun = -1

func (adaptive) landing(s Situation) (Run, bool) {
	var longest Run
	for _, run := range s.Runs {
		if run.Passed && len(run.Changes) > len(longest.Changes) {
			longest = run
		}
	}
	isRival := func(run Run) bool {
		return !startsWith(run.Changes, longest.Changes) && !startsWith(longest.Changes, run.Changes)
	}
	if !slices.ContainsFunc(s.Runs, isRival) {
		return longest, longest.Passed
	}
	f := newFuture(believe(s))
	best, _ := f.bestPassed()
	if waits, _ := f.awaited(best); waits {
		return Run{}, false
	}
	return best.Run, true
}

// bestPassed is the passed run that ends the most waiting, or of equals the one with the earliest change.
func (f *future) bestPassed() (best believedRun, found bool) {
	for _, run := range f.runs {
		if run.Passed && (!found || cmp.Or(
			cmp.Compare(f.weigh(run.places), f.weigh(best.places)),
			cmp.Compare(len(run.places), len(best.places)),
			slices.Compare(best.places, run.places),
		) > 0) {
			best, found = run, true
		}
	}
	return best, found
}

// awaited says whether a passed run should wait for those that it would make stale: for what they will show, or for
// a rival that would better land in its place. It never waits for one that began after it should have ended.
func (f *future) awaited(passed believedRun) (waits bool, rival int) {
	rival = noRun
	inPassed, shown := f.including(passed.places), make([]worlds, len(f.changes))
	weight, learned, bestGain := f.weigh(passed.places), 0.0, 0.0
	for _, run := range f.runs {
		if run.Passed || leadsTo(passed.places, run.places) || leadsTo(run.places, passed.places) || passed.progress-run.progress > 1 || run.progress > 3 {
			continue
		}
		passing, remaining := f.passing(run), max(1-run.progress, leastRemaining)
		var more, shared float64
		for _, place := range run.places {
			if stake := f.stakes[place]; inPassed[place] {
				shared += stake.weight
			} else {
				more += stake.weight
				learned += passing.less(shown[place]).chance() * stake.clearing
				shown[place] = shown[place].or(passing)
			}
		}
		gain := passing.chance()*(more*(1-remaining)-(weight-shared)) - weight*remaining
		if gain > bestGain && more > weight-shared {
			bestGain, rival = gain, run.Number
		}
		waits = waits || rival != noRun || patience*learned*(1-remaining) > weight*remaining || f.mayClash(run, passed)
	}
	return waits, rival
}

// mayClash says whether two changes that failed together are being tried apart, and the later one has passed first.
// Should both pass, the earlier is the one to land.
func (f *future) mayClash(run, passed believedRun) bool {
	return run.progress >= passed.progress-leastRemaining && slices.ContainsFunc(f.failures, func(failure believedFailure) bool {
		return len(failure.places) == 2 && slices.Equal(run.places, []int{slices.Min(failure.places)}) && slices.Equal(passed.places, []int{slices.Max(failure.places)})
	})
}
