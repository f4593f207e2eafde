package projections

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/queue"
)

// flakeFinder finds the failures that later runs refute: the same tree passes, or every change of the failed run lands
// as it was. The adaptive planner seldom tests the same tree twice.
type flakeFinder struct {
	byContent map[checkOnContent][]*checkFailure
	byChange  map[planner.ID][]*checkFailure
}

type checkOnContent struct{ check, content string }

type checkFailure struct {
	check    string
	unlanded int
	refuted  bool
}

func newFlakeFinder() flakeFinder {
	return flakeFinder{map[checkOnContent][]*checkFailure{}, map[planner.ID][]*checkFailure{}}
}

// find takes occurrences oldest first, and names the check of each earlier failure that this one refutes.
func (f flakeFinder) find(occurred occurrence) (checks []string) {
	refute := func(failure *checkFailure) {
		if !failure.refuted {
			failure.refuted, checks = true, append(checks, failure.check)
		}
	}
	for _, check := range occurred.Checks {
		switch tested := (checkOnContent{check.Name, occurred.Content}); {
		case check.Stopped:
		case !check.NotPassed:
			for _, failure := range f.byContent[tested] {
				refute(failure)
			}
			delete(f.byContent, tested)
		case check.Diagnosis == queue.Deterministic:
			f.remember(tested, occurred)
		}
	}
	if occurred.Bypassed || occurred.Bare && slices.ContainsFunc(occurred.Checks, func(check checkOccurrence) bool { return check.NotPassed }) {
		// The cause of what has failed so far may have been in the target.
		clear(f.byChange)
	}
	if len(occurred.WaitsMillis) == 0 {
		return checks
	}
	for _, change := range occurred.Changes {
		for _, failure := range f.byChange[change] {
			// A check that was waived or left out has refuted nothing.
			if !occurred.passed(failure.check) {
				continue
			}
			if failure.unlanded--; failure.unlanded == 0 {
				refute(failure)
			}
		}
		delete(f.byChange, change)
	}
	return checks
}

func (f flakeFinder) remember(tested checkOnContent, occurred occurrence) {
	failure := &checkFailure{check: tested.check, unlanded: len(occurred.Changes)}
	f.byContent[tested] = append(f.byContent[tested], failure)
	if len(occurred.WaitsMillis) > 0 {
		// The check is quarantined, and these have landed.
		return
	}
	for _, change := range occurred.Changes {
		f.byChange[change] = append(f.byChange[change], failure)
	}
}

func (o occurrence) passed(name string) bool {
	return slices.ContainsFunc(o.Checks, func(check checkOccurrence) bool { return check.Name == name && !check.Stopped && !check.NotPassed })
}
