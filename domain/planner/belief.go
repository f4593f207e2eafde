package planner

import (
	"cmp"
	"math/bits"
	"slices"
)

// belief is what the results so far say of each change. Changes are known by their place: those of the line first,
// in order, then any others that a run or a failure names.
type belief struct {
	Situation
	changes  []believed
	places   []int32
	runs     []believedRun
	failures []believedFailure
	// badRate and flakeRate are the queue's own.
	badRate, flakeRate float64
}

type believed struct {
	id ID
	// odds are those of its being bad, before the open failures are counted, and doubt is the chance, after.
	odds, doubt float64
	good        worlds
	// failures has a bit for each failure that it is in, while they are few enough to solve.
	failures uint64
	// cleared has been in a run that passed, and green is in one that is still current.
	cleared, green, carried, suspect bool
}

type believedRun struct {
	Run
	places []int
	// progress is its age, in usual run times.
	progress float64
}

type believedFailure struct {
	Failure
	places []int
}

func believe(s Situation) *belief {
	b := &belief{Situation: s, flakeRate: s.Memory.flakeRate(), changes: make([]believed, 0, len(s.Line))}
	b.index()
	for _, id := range s.Cleared {
		if place, known := b.find(id); known {
			b.changes[place].cleared = true
		}
	}
	b.badRate = s.badRate(b.separateFailures())
	b.weighPriors()
	if !b.solve() {
		b.anneal()
	}
	for i := range b.changes {
		if change := &b.changes[i]; !change.suspect {
			roller := dice(change.id) << 20
			change.doubt = change.odds / (1 + change.odds)
			change.good = roller.pick(everyWorld, 1-change.doubt)
		}
	}
	return b
}

// index gives every change a place.
func (b *belief) index() {
	b.places = make([]int32, 2<<bits.Len(uint(len(b.Line))))
	for _, change := range b.Line {
		b.place(change.ID)
	}
	b.runs, b.failures = make([]believedRun, len(b.Runs)), make([]believedFailure, len(b.Failures))
	for i, run := range b.Runs {
		b.runs[i] = believedRun{run, b.placeAll(run.Changes), max(float64(b.Now.Sub(run.Started)), 0) / float64(b.Memory.usualRunTime())}
	}
	for i, failure := range b.Failures {
		b.failures[i] = believedFailure{failure, b.placeAll(failure.Changes)}
	}
	slices.SortStableFunc(b.failures, func(x, y believedFailure) int { return cmp.Compare(len(x.places), len(y.places)) })
}

// slot finds a change in places, an open hash table of each place plus one. A map took a third of a plan's time.
func (b *belief) slot(id ID) *int32 {
	for i := uint64(id) * 0x9e3779b97f4a7c15 >> 40; ; i++ {
		if slot := &b.places[i&uint64(len(b.places)-1)]; *slot == 0 || b.changes[*slot-1].id == id {
			return slot
		}
	}
}

func (b *belief) find(id ID) (place int, known bool) {
	place = int(*b.slot(id)) - 1
	return place, place >= 0
}

func (b *belief) place(id ID) int {
	if place, known := b.find(id); known {
		return place
	}
	if 2*len(b.changes) >= len(b.places) {
		b.places = make([]int32, 2*len(b.places))
		for place, change := range b.changes {
			*b.slot(change.id) = int32(place + 1)
		}
	}
	b.changes = append(b.changes, believed{id: id})
	*b.slot(id) = int32(len(b.changes))
	return len(b.changes) - 1
}

func (b *belief) placeAll(ids []ID) []int {
	places := make([]int, len(ids))
	for i, id := range ids {
		places[i] = b.place(id)
	}
	return places
}

// separateFailures marks the suspects, and gives the sizes of failures that share none, less their cleared changes.
func (b *belief) separateFailures() (sizes []int) {
	for _, failure := range b.failures {
		size, separate := 0, !failure.Inconclusive
		for _, place := range failure.places {
			if change := &b.changes[place]; !change.cleared {
				size, separate = size+1, separate && !change.suspect
			}
			b.changes[place].suspect = true
		}
		if separate && size > 0 && len(sizes) < maxSolved {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// weighPriors gives each change its odds from all but the failures. A pass does not clear it for good, since it may
// clash with a change that it has not met. A run that has lasted is part of a pass, since failures tend to come early.
func (b *belief) weighPriors() {
	for i := range b.changes {
		b.changes[i].odds = 1
	}
	rough := b.roughDoubts()
	for _, run := range b.runs {
		survival, sound := b.Memory.survival(run.progress), 1.0
		for _, place := range run.places {
			sound *= 1 - rough[place]
		}
		for _, place := range run.places {
			change := &b.changes[place]
			// If another of its changes is bad, the run says nothing of this one.
			othersGood := sound / (1 - rough[place])
			change.odds *= survival / (othersGood + (1-othersGood)*survival)
			change.carried, change.green = true, change.green || run.Passed
		}
	}
	for i := range b.changes {
		change := &b.changes[i]
		if change.cleared {
			change.odds *= clearedOdds
		}
		if change.odds = max(change.odds, leastOdds); change.green {
			change.odds = leastOdds
		}
		change.odds *= b.badRate / (1 - b.badRate)
		switch {
		case i >= len(b.Line):
		case b.Line[i].FailedBefore && !change.cleared:
			change.odds *= failedBeforeOdds
		case b.Line[i].Risk == LowRisk:
			change.odds *= lowRiskOdds
		}
	}
}

// roughDoubts shares the blame for each failure evenly among its changes that are not cleared.
func (b *belief) roughDoubts() []float64 {
	doubts := make([]float64, len(b.changes))
	for place, change := range b.changes {
		if !change.cleared {
			doubts[place] = b.badRate
		}
	}
	for _, failure := range b.failures {
		open := 0.1
		for _, place := range failure.places {
			if !b.changes[place].cleared {
				open++
			}
		}
		for _, place := range failure.places {
			if !b.changes[place].cleared {
				doubts[place] = max(doubts[place], 1/open)
			}
		}
	}
	return doubts
}

// rankingDoubt is the same for all changes that no run has told anything of. A class may keep a change out of a batch,
// but never moves it in the line.
func (b *belief) rankingDoubt(place int, doubt float64) float64 {
	if change := &b.changes[place]; !change.suspect && !change.carried && !change.cleared {
		return b.badRate
	}
	return doubt
}

func (f believedFailure) isWithin(included []bool) bool {
	return !slices.ContainsFunc(f.places, func(place int) bool { return !included[place] })
}

func (b *belief) including(places []int) []bool {
	included := make([]bool, len(b.changes))
	for _, place := range places {
		included[place] = true
	}
	return included
}

// allGood is the worlds in which none of these changes is bad.
func (b *belief) allGood(places []int) worlds {
	good := everyWorld
	for _, place := range places {
		good = good.and(b.changes[place].good)
	}
	return good
}

// passing is the worlds in which a run passes.
func (b *belief) passing(run believedRun) worlds {
	if run.Passed {
		return everyWorld
	}
	roller, flaky := ^dice(run.Number)<<20, b.flakeRate*b.Memory.survival(run.progress)
	return roller.pick(b.allGood(run.places), (1-b.flakeRate)/(1-b.flakeRate+flaky))
}
