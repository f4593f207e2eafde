package planner

import (
	"fmt"
	"slices"
)

// adaptive spends each slot on the run that is expected to end the most waiting, if that is worth the slot's price.
type adaptive struct{}

func (adaptive) next(s Situation) (Proposal, bool) {
	if len(s.Line) == 0 {
		return Proposal{}, false
	}
	f := newFuture(believe(s))
	f.unfold(func(believedRun, worlds) bool { return true })
	barred := f.barred()
	if o, found := f.overdue(barred); found {
		return f.propose(o), true
	}
	var best option
	running := s.running()
	for _, o := range f.options(barred) {
		if o.worth > best.worth && (o.chance >= leastChance || running == 0) && f.isAllowed(o.places) {
			best = o
		}
	}
	if best.worth > 0 && (running == 0 || best.worth >= f.price(running)) {
		return f.propose(best), true
	}
	if len(s.Runs) == 0 {
		for place, change := range s.Line {
			if !barred[place] && len(change.After) == 0 {
				return f.propose(option{places: []int{place}}), true
			}
		}
	}
	return Proposal{}, false
}

// barred marks the changes to leave out: those that only wait to be ejected, and those so far down the line that
// the slots have enough bad changes to find ahead of them. More failures at once would only leave all of them open.
func (f *future) barred() []bool {
	barred := make([]bool, len(f.changes))
	for _, ejection := range f.ejections() {
		barred[f.place(ejection.Change)] = true
	}
	room, blocked := min(leastDoubt+doubtPerSlot*float64(f.Slots), mostDoubt), make([]bool, len(f.changes))
	for place, change := range f.Line {
		blocked[place] = barred[place] || slices.ContainsFunc(change.After, func(id ID) bool {
			parent, known := f.find(id)
			return !known || blocked[parent]
		})
		if barred[place] = blocked[place] || room <= 0 && !f.changes[place].cleared; !barred[place] {
			room -= f.changes[place].doubt * (1 - f.changes[place].doubt)
		}
	}
	return barred
}

// isAllowed says whether a run is new, and within the depth.
func (f *future) isAllowed(places []int) bool {
	depth := 1
	for _, run := range f.runs {
		if leadsTo(run.places, places) {
			if depth++; len(run.places) == len(places) {
				return false
			}
		}
	}
	return depth <= f.Depth
}

// propose puts an option in words.
func (f *future) propose(o option) Proposal {
	changes := make([]ID, len(o.places))
	for i, place := range o.places {
		changes[i] = f.changes[place].id
	}
	own, included := o.places[o.base:], f.including(o.places)
	var suspects, covered, leftOut int
	for _, place := range own {
		if change := f.changes[place]; change.suspect && !change.cleared {
			suspects++
		} else if change.carried {
			covered++
		}
	}
	for place, change := range f.changes {
		if !included[place] && (change.suspect || change.carried) {
			leftOut++
		}
	}
	odds := fmt.Sprintf("about %.0f%% likely to pass", min(max(100*f.allGood(o.places).chance()*(1-f.flakeRate), 1), 99))
	switch {
	case suspects == 1 && len(own) == 1:
		return Proposal{changes, Probe, "it was in a run that failed, so it is tried apart from the other changes in doubt, and is " + odds}
	case suspects > 0:
		return Proposal{changes, Probe, fmt.Sprintf("the run tries %d of the changes that were in a failed run, and is %s", suspects, odds)}
	case covered > 0 && leftOut > 0:
		return Proposal{changes, Hedge, fmt.Sprintf("another run of these changes may not land, so this one leaves out %d in doubt, and is %s", leftOut, odds)}
	case covered > 0:
		return Proposal{changes, Hedge, "another run of these changes may not land, and this one is " + odds}
	case len(own) > 1:
		return Proposal{changes, Batch, fmt.Sprintf("testing these %d together should end the most waiting, and the run is %s", len(own), odds)}
	case o.base > 0:
		return Proposal{changes, Train, "what is beneath it may well land first, and the run is " + odds}
	case own[0] == 0:
		return Proposal{changes, Train, "it is first in line"}
	}
	return Proposal{changes, Train, "those ahead of it are in doubt, so it is tested directly on the target"}
}

func (a adaptive) review(s Situation) Verdicts {
	if len(s.Failures) == 0 && isOneTrain(s.Runs) {
		return Verdicts{}
	}
	f := newFuture(believe(s))
	verdicts := Verdicts{Ejections: f.ejections(), Stops: f.stops()}
	if len(verdicts.Stops) == 0 {
		return verdicts
	}
	rest := s
	rest.Runs = slices.DeleteFunc(slices.Clone(s.Runs), func(run Run) bool {
		return slices.ContainsFunc(verdicts.Stops, func(stop Stop) bool { return stop.Run == run.Number })
	})
	if proposal, due := a.next(rest); due {
		if run, again := s.runOf(proposal.Changes); again {
			verdicts.Stops = slices.DeleteFunc(verdicts.Stops, func(stop Stop) bool { return stop.Run == run.Number })
		}
	}
	return verdicts
}

// isOneTrain says whether each run stands on the one before, and none has passed.
func isOneTrain(runs []Run) bool {
	for i, run := range runs {
		if run.Passed || i > 0 && !startsWith(run.Changes, runs[i-1].Changes) {
			return false
		}
	}
	return true
}

// stops lists the runs that are worth much less than the rest of their time would cost. A change that runs alone, or is
// overdue, is given its result, and no run is stopped in the instant that it began.
func (f *future) stops() (stops []Stop) {
	price := f.price(f.running() - 1)
	f.unfold(func(run believedRun, passing worlds) bool {
		last := len(run.places) - 1
		if last == 0 || run.progress == 0 || run.Own == 1 && f.isOverdue(run.places[last]) && f.allGood(run.places[:last]).chance() > leastChance {
			return true
		}
		worth, _ := f.worth(run.places, passing, everyWorld)
		if worth >= stopShare*price*max(1-run.progress, leastRemaining) {
			return true
		}
		why := "other runs are likely to land first, and it would add little to them"
		if passing.chance() < 0.5 {
			why = "it is now unlikely to pass"
		}
		stops = append(stops, Stop{run.Number, why})
		return false
	})
	return stops
}
