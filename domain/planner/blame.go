package planner

import (
	"fmt"
	"slices"
)

// ejections lists the changes that failures have shown to be bad. Belief only says how many failures it takes: each
// ejection rests on one that the change alone explains.
func (b *belief) ejections() (ejections []Ejection) {
	type charge struct {
		count  int
		latest Failure
		final  bool
	}
	var accused []int
	charges := map[int]charge{}
	for _, failure := range b.failures {
		place, found := b.soleSuspect(failure)
		if !found {
			continue
		}
		c := charges[place]
		if c.count++; c.count == 1 {
			accused = append(accused, place)
		}
		if c.count == 1 || failure.Run > c.latest.Run {
			c.latest = failure.Failure
		}
		c.final = c.final || failure.Inconclusive
		charges[place] = c
	}
	slices.Sort(accused)
	for _, place := range accused {
		c, change := charges[place], b.changes[place]
		if !c.final && c.count <= b.FlakeRetries && change.doubt < b.certainty() {
			continue
		}
		ejection := Ejection{Change: change.id, Failure: c.latest.Run}
		switch {
		case c.count > 1:
			ejection.Why = fmt.Sprintf("it failed %d times with nothing else to blame", c.count)
		case len(c.latest.Changes) > 1:
			ejection.Why = "all that it was tested with has passed without it"
		case !c.final && b.FlakeRetries > 0:
			ejection.Why = "nothing else is to blame, and this queue's history makes a flake unlikely"
		}
		ejections = append(ejections, ejection)
	}
	return ejections
}

// certainty is the doubt at which a change is held to be bad. Where more are bad, each ejection may risk less.
func (b *belief) certainty() float64 {
	return 1 - min(wrongEjections*(1-b.badRate)/b.badRate, mostMisjudged)
}

// soleSuspect finds the change whose company in a failure has all landed, or passed together. Of two that each pass
// without the other, neither is to blame until one has landed.
func (b *belief) soleSuspect(failure believedFailure) (place int, found bool) {
	isOpen := func(place int) bool { return !b.changes[place].green }
	i := slices.IndexFunc(failure.places, isOpen)
	if i < 0 || failure.places[i] >= len(b.Line) || slices.ContainsFunc(failure.places[i+1:], isOpen) {
		return 0, false
	}
	place = failure.places[i]
	company := except(failure.Changes, failure.Changes[i:i+1])
	return place, len(company) == 0 || slices.ContainsFunc(b.Runs, func(run Run) bool { return run.Passed && containsAll(run.Changes, company) })
}

// isFutile says whether a run would repeat failures that may no longer be put down to flakes. This is what makes
// every failure narrow the search, whatever is believed.
func (b *belief) isFutile(included []bool) bool {
	repeated := 0
	for _, failure := range b.failures {
		if !failure.isWithin(included) {
			continue
		}
		if repeated++; failure.Inconclusive || repeated > b.FlakeRetries {
			return true
		}
	}
	return false
}
