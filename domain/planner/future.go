package planner

import (
	"cmp"
	"math"
	"slices"
)

// future is what the runs under way will have achieved, world by world, and so what one more would add.
type future struct {
	*belief
	stakes []stake
	// endings part the worlds by which run will have landed last. firm counts only the runs so far ahead that they
	// would not wait for one that starts now.
	endings, firm []ending
	// smooth is the worlds in which every run passes.
	smooth worlds
	// congestion rises from 0 towards 1 with the bad changes that the line is expected to hold.
	congestion float64
}

// stake is what hangs on one change.
type stake struct {
	// weight is the worth of landing it, and clearing that of only learning that it is good.
	weight, clearing float64
	// shownGood and shownBad are the worlds in which a run under way will show that.
	shownGood, shownBad worlds
}

type ending struct {
	places []int
	weight float64
	worlds worlds
}

// newFuture has no run in it yet.
func newFuture(b *belief) *future {
	f := &future{belief: b, stakes: make([]stake, len(b.changes)), endings: []ending{{worlds: everyWorld}}, smooth: everyWorld}
	// A minute weighs more the longer a change has waited, which shortens the longest waits and starves nobody.
	var longest, total float64
	for place, change := range slices.Backward(b.Line) {
		longest = max(longest, float64(b.Now.Sub(change.Since))/float64(b.Memory.usualRunTime()))
		f.stakes[place].weight = math.Exp(impatience * math.Log(1+longest))
		total += f.stakes[place].weight
	}
	scale := max(total/float64(max(len(b.Line), 1))/heaviestMean, 1)
	inPlay := min(len(b.Line), b.Depth*b.BatchSize)
	for place := range b.Line {
		stake := &f.stakes[place]
		if stake.weight /= scale; b.changes[place].suspect {
			stake.weight *= 1 + precedence/float64(1+place)
		}
		if change := b.changes[place]; !change.cleared {
			// Doubt costs in proportion to how many changes it may hold up.
			stake.clearing = stake.weight * min(clearingPerDoubt*b.rankingDoubt(place, change.doubt)*float64(inPlay-1), mostClearing)
		}
	}
	doubts := b.badRate * float64(len(b.Line))
	f.congestion = doubts / (doubts + 4)
	f.awaitVerdicts()
	return f
}

// awaitVerdicts spares a further trial to each change that is as good as convicted once its company has landed.
func (f *future) awaitVerdicts() {
	for _, failure := range f.failures {
		for i, place := range failure.places {
			if f.changes[place].doubt >= f.certainty() {
				company := f.allGood(failure.places[:i]).and(f.allGood(failure.places[i+1:]))
				f.stakes[place].shownBad = f.stakes[place].shownBad.or(company)
			}
		}
	}
}

func (f *future) weigh(places []int) (weight float64) {
	for _, place := range places {
		weight += f.stakes[place].weight
	}
	return weight
}

// inLandingOrder lists the runs as they should get their chance to land. Of those that have passed, only the best will.
func (f *future) inLandingOrder() (order []believedRun) {
	for _, run := range f.runs {
		if !run.Passed {
			order = append(order, run)
		}
	}
	slices.SortStableFunc(order, func(x, y believedRun) int { return cmp.Compare(y.progress, x.progress) })
	if best, found := f.bestPassed(); found {
		_, rival := f.awaited(best)
		order = slices.Insert(order, 1+slices.IndexFunc(order, func(run believedRun) bool { return run.Number == rival }), best)
	}
	return order
}

// unfold adds the runs under way, but for those that keep declines when it is shown the worlds in which they pass.
func (f *future) unfold(keep func(believedRun, worlds) bool) {
	order := f.inLandingOrder()
	firmRuns := 0
	for i, run := range order {
		if run.Passed || run.progress > cohort+cohortGrowth*f.congestion {
			firmRuns = i + 1
		}
	}
	f.firm = slices.Clone(f.endings)
	for i, run := range order {
		if passing := f.passing(run); run.Passed || keep(run, passing) {
			f.add(run.places, passing)
		}
		if i+1 == firmRuns {
			f.firm = slices.Clone(f.endings)
		}
	}
}

// add returns the worlds in which the run lands.
func (f *future) add(places []int, passing worlds) (lands worlds) {
	for i := range f.endings {
		if before := &f.endings[i]; !before.worlds.and(passing).isEmpty() && leadsTo(before.places, places) {
			lands, before.worlds = lands.or(before.worlds.and(passing)), before.worlds.less(passing)
		}
	}
	f.endings = append(f.endings, ending{places, f.weigh(places), lands})
	f.endings = slices.DeleteFunc(f.endings, func(e ending) bool { return e.worlds.isEmpty() })
	f.smooth = f.smooth.and(passing)
	for _, place := range places {
		f.stakes[place].shownGood = f.stakes[place].shownGood.or(passing)
	}
	if last := len(places) - 1; f.changes[places[last]].suspect {
		stake := &f.stakes[places[last]]
		stake.shownBad = stake.shownBad.or(f.allGood(places[:last]))
	}
	return lands
}

// leadsTo says whether a run is still current once another has landed.
func leadsTo(landed, run []int) bool {
	last := len(landed) - 1
	return last < 0 || last < len(run) && landed[last] == run[last] && slices.Equal(landed, run[:last+1])
}

// current is the worlds in which a run will not have gone stale.
func current(endings []ending, places []int) (current worlds) {
	for _, e := range endings {
		if leadsTo(e.places, places) {
			current = current.or(e.worlds)
		}
	}
	return current
}

// worth is what one more run is expected to achieve: the changes that it lands, those that it clears while it lasts,
// and the verdict on a suspect that it ends with. chance is that of its achieving anything.
func (f *future) worth(places []int, passing, lasting worlds) (worth, chance float64) {
	var useful worlds
	weight := f.weigh(places)
	for _, e := range f.endings {
		if lands := e.worlds.and(passing); !lands.isEmpty() && len(e.places) < len(places) && leadsTo(e.places, places) {
			worth += (lands.and(f.smooth).chance() + hedgeWorth*lands.less(f.smooth).chance()) * (weight - e.weight)
			useful = useful.or(lands)
		}
	}
	for _, place := range places {
		if stake := &f.stakes[place]; stake.clearing > 0 {
			clears := passing.and(lasting).less(stake.shownGood)
			worth, useful = worth+clears.chance()*stake.clearing, useful.or(clears)
		}
	}
	last := len(places) - 1
	if change, stake := f.changes[places[last]], f.stakes[places[last]]; change.suspect {
		convicts := f.allGood(places[:last]).and(lasting).less(change.good).less(stake.shownBad)
		worth, useful = worth+convicts.chance()*verdictWorth*change.doubt*stake.weight, useful.or(convicts)
	}
	return worth, useful.chance()
}

// price is what a run must be worth while so many others are going. The last slots are dear, and more so the more
// changes each slot has to serve.
func (f *future) price(running int) float64 {
	busy := float64(running) / float64(f.Slots)
	recent := 0
	for _, change := range f.Line {
		if f.Now.Sub(change.Since) < f.Memory.usualRunTime() {
			recent++
		}
	}
	return basePrice + busy*busy*(busyPrice+loadPrice*min(float64(recent)/float64(f.Slots), 4))
}
