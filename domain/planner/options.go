package planner

import (
	"cmp"
	"slices"
)

// option is a run that could be started.
type option struct {
	places []int
	// base counts the first of those, which are a current run.
	base          int
	worth, chance float64
}

// How many of the likeliest endings are tried as the base of a run that should land, and of one that should clear.
const (
	landingBases  = 4
	clearingBases = 2
)

// options lists the few runs that are worth weighing.
func (f *future) options(barred []bool) (options []option) {
	offer := func(base, own []int) {
		if len(own) > 0 {
			o := option{places: slices.Concat(base, own), base: len(base)}
			o.worth, o.chance = f.worth(o.places, f.allGood(o.places), current(f.firm, o.places))
			options = append(options, o)
		}
	}
	for i, base := range likeliest(f.endings, landingBases) {
		lands := current(f.endings, base.places).and(f.allGood(base.places))
		if i > 0 && lands.chance() < leastChance {
			continue
		}
		offer(base.places, f.gather(base.places, barred, lands, func(place int) float64 { return f.stakes[place].weight }))
		offer(base.places, f.primeSuspect(base.places, barred, lands))
	}
	for _, base := range likeliest(f.firm, clearingBases) {
		lasts := current(f.firm, base.places).and(f.allGood(base.places))
		offer(base.places, f.gather(base.places, barred, lasts, func(place int) float64 {
			good := lasts.and(f.changes[place].good)
			return f.stakes[place].clearing * float64(good.less(f.stakes[place].shownGood).count()) / float64(max(good.count(), 1))
		}))
	}
	return options
}

func likeliest(endings []ending, count int) []ending {
	endings = slices.Clone(endings)
	slices.SortStableFunc(endings, func(x, y ending) int { return cmp.Compare(y.worlds.count(), x.worlds.count()) })
	return endings[:min(len(endings), count)]
}

// gather chooses the changes to add to a base, for the most expected worth within some worlds. It takes the best
// bargains first, each only if its worth makes up for the risk to the others, and returns them in the order of the line.
func (f *future) gather(base []int, barred []bool, within worlds, worth func(place int) float64) (own []int) {
	type offer struct {
		place          int
		worth, bargain float64
	}
	included := f.including(base)
	offers, bargains := make([]offer, 0, len(f.Line)), make([]float64, len(f.changes))
	for place, change := range f.Line {
		if included[place] || barred[place] {
			continue
		}
		o, risk := offer{place: place, worth: worth(place)}, f.rankingDoubt(place, f.risk(place, within))
		o.bargain = o.worth * (1 - risk) / risk
		for _, id := range change.After {
			if parent, known := f.find(id); known && !included[parent] {
				o.bargain = min(o.bargain, bargains[parent])
			}
		}
		if bargains[place] = o.bargain; o.bargain > 0 {
			offers = append(offers, o)
		}
	}
	slices.SortFunc(offers, func(x, y offer) int { return cmp.Or(cmp.Compare(y.bargain, x.bargain), x.place-y.place) })
	room, total, chance := min(f.BatchSize, MaxCarried-len(base)), 0.0, 1.0
	for _, o := range offers {
		if len(own) >= room || o.bargain < total/2 {
			break
		}
		risk := f.risk(o.place, within)
		if o.worth*(1-risk) > total*risk && (len(own) == 0 || chance*(1-risk) >= leastBatchChance) && f.admits(included, o.place) {
			own, total, chance, included[o.place] = append(own, o.place), total+o.worth, chance*(1-risk), true
			if change := f.changes[o.place]; change.suspect || change.carried {
				within = within.and(change.good)
			}
		}
	}
	slices.Sort(own)
	return own
}

// risk is the chance that a change is bad within some worlds. Its overall doubt steadies a count of few, and is exact
// for a change that nothing links to the others.
func (f *future) risk(place int, within worlds) float64 {
	const steadying = 8
	change := &f.changes[place]
	if !change.suspect && !change.carried || within == everyWorld {
		return change.doubt
	}
	return (float64(within.less(change.good).count()) + steadying*change.doubt) / (float64(within.count()) + steadying)
}

// admits says whether a change may join those included.
func (f *future) admits(included []bool, place int) bool {
	for _, id := range f.Line[place].After {
		if parent, known := f.find(id); !known || !included[parent] {
			return false
		}
	}
	if !f.changes[place].suspect {
		return true
	}
	included[place] = true
	futile := f.isFutile(included)
	included[place] = false
	return !futile
}

// primeSuspect chooses the suspect whose trial by itself would settle the most.
func (f *future) primeSuspect(base []int, barred []bool, within worlds) (own []int) {
	if len(f.failures) == 0 || len(base) >= MaxCarried {
		return nil
	}
	included, most := f.including(base), 0.0
	for place := range f.Line {
		change, stake := &f.changes[place], &f.stakes[place]
		if !change.suspect || included[place] || barred[place] {
			continue
		}
		worth := within.and(change.good).chance() + verdictWorth*change.doubt*within.less(change.good).less(stake.shownBad).chance()
		if worth *= stake.weight; worth > most && f.admits(included, place) {
			own, most = []int{place}, worth
		}
	}
	return own
}

// overdue gives a trial to the first change that has been left in doubt for too long. Waiting adds no weight to it
// beside those that have waited as long, so in a backlog it would otherwise come last.
func (f *future) overdue(barred []bool) (o option, found bool) {
	first := len(f.Line)
	var base []int
	if likeliest := likeliest(f.endings, 1)[0].places; len(likeliest) < MaxCarried {
		base = likeliest
	}
	included := f.including(base)
	for _, failure := range f.failures {
		if failure.Landings < overdueLandings {
			continue
		}
		for _, place := range failure.places {
			if place < first && !barred[place] && (f.changes[place].carried || f.admits(included, place)) {
				first = place
			}
		}
	}
	if first == len(f.Line) || f.changes[first].carried {
		return option{}, false
	}
	o = option{places: slices.Concat(base, []int{first}), base: len(base)}
	return o, f.isAllowed(o.places)
}

func (f *future) isOverdue(place int) bool {
	return slices.ContainsFunc(f.failures, func(failure believedFailure) bool {
		return failure.Landings >= overdueLandings && slices.Contains(failure.places, place)
	})
}
