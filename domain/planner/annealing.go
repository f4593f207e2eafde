package planner

import (
	"math"
	"slices"
)

// Failures that overlap in too many ways for a trellis are explained by Gibbs sampling, of all worlds at once. Flakes
// begin as likely and become rare, which lets each world settle on the few changes that explain the most.

const (
	// sweeps is how often each suspect is drawn again. The last few are at the true flake rate, and give the doubts.
	sweeps, settledSweeps = 10, 3
	firstFlakeRate        = 0.6
	// mostNeeded bounds the failures that are counted as having no other cause than one change.
	mostNeeded = 7
)

// link is one suspect's place in one failure.
type link struct {
	failure int
	// laterGood is the worlds in which the failure's later changes are all good.
	laterGood worlds
}

func (b *belief) anneal() {
	links := make([][]link, len(b.changes))
	for i, failure := range b.failures {
		for _, place := range failure.places {
			links[place], b.changes[place].good = append(links[place], link{failure: i}), everyWorld
		}
	}
	allGood := make([]worlds, len(b.failures))
	restart := func() {
		for i := range allGood {
			allGood[i] = everyWorld
		}
	}
	for sweep := range sweeps {
		restart()
		for place, its := range slices.Backward(links) {
			for i, l := range its {
				its[i].laterGood, allGood[l.failure] = allGood[l.failure], allGood[l.failure].and(b.changes[place].good)
			}
		}
		restart()
		cooled := min(float64(sweep)/(sweeps-settledSweeps), 1)
		flakeRate := firstFlakeRate * math.Pow(b.flakeRate/firstFlakeRate, cooled*cooled)
		for place, its := range links {
			if len(its) == 0 {
				continue
			}
			if doubt := b.redraw(&b.changes[place], its, allGood, flakeRate, sweep); cooled == 1 {
				b.changes[place].doubt += doubt / settledSweeps
			}
			for _, l := range its {
				allGood[l.failure] = allGood[l.failure].and(b.changes[place].good)
			}
		}
	}
}

// redraw samples one change given all the others, and returns its chance of being bad.
func (b *belief) redraw(change *believed, links []link, earlierGood []worlds, flakeRate float64, sweep int) (doubt float64) {
	// needed[n] is the worlds in which at least n of its failures have no other bad change.
	needed, most := [mostNeeded + 2]worlds{everyWorld}, 0
	for _, l := range links {
		unexplained := earlierGood[l.failure].and(l.laterGood)
		if unexplained.isEmpty() {
			continue
		}
		for n := min(most, mostNeeded-1); n >= 0; n-- {
			needed[n+1] = needed[n+1].or(needed[n].and(unexplained))
		}
		if !needed[most+1].isEmpty() {
			most++
		}
	}
	roller, odds := dice(change.id)<<20+dice(sweep)<<8, change.odds
	change.good = everyWorld
	for n := range most + 1 {
		exactly, chance := needed[n].less(needed[n+1]), odds/(1+odds)
		change.good = change.good.less(roller.pick(exactly, chance))
		doubt, odds = doubt+exactly.chance()*chance, odds/flakeRate
	}
	return doubt
}
