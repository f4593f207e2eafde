package planner

import (
	"math"
	"time"
)

// Outlook is what to expect of one change.
type Outlook struct {
	// Suspicion is the chance, from 0 to 1, that it is bad. It is 0 for a change that is in no open failure.
	Suspicion float64
	// Wait runs from the Situation's Now to its landing. It is 0 when there is no history to tell by.
	Wait time.Duration
}

// Prospects are the outlooks of a whole line.
type Prospects struct {
	// Line goes with the Situation's.
	Line []Outlook
	// Pace is what each place beyond the horizon adds to the wait.
	Pace time.Duration
}

// Forecast says what to expect of every change. A wait supposes that the change is good.
func Forecast(s Situation) Prospects {
	b := believe(s)
	prospects := Prospects{Line: make([]Outlook, len(s.Line))}
	inTime := func(runs float64) time.Duration { return time.Duration(runs * float64(s.Memory.RunTime)) }
	landings, slotFree := b.landings()
	// ahead is the work, in run times, that the runs under way will leave undone of the changes so far.
	ahead := 0.0
	for place, change := range s.Line {
		believed, landing := b.changes[place], landings[place]
		if believed.suspect {
			prospects.Line[place].Suspicion = believed.doubt
		}
		// A change that is surely bad is given the wait of one that no run carries.
		good := float64(max(believed.good.count(), 1))
		missed := 1 - float64(landing.worlds.count())/good
		later := slotFree + ahead + 1
		if change.Urgent {
			later = 1
		} else if believed.carried {
			later += setback
		}
		prospects.Line[place].Wait = inTime(landing.total/good + missed*later)
		ahead += missed * b.pace(change.Risk)
	}
	prospects.Pace = inTime(b.pace(NormalRisk))
	return prospects
}

// setback is the time, in runs, that it takes to learn that a run will not land, and why.
const setback = 0.4

// foreseenLanding is the worlds in which a run under way lands a change, and the sum of the waits in those.
type foreseenLanding struct {
	worlds worlds
	total  float64
}

// landings plays out the runs under way, and says when a slot will be free. Times are in runs.
func (b *belief) landings() (landings []foreseenLanding, slotFree float64) {
	landings = make([]foreseenLanding, len(b.changes))
	f, longest := newFuture(b), 0.0
	if b.running() >= b.Slots {
		slotFree = 1
	}
	for _, run := range f.inLandingOrder() {
		remaining := 0.0
		if !run.Passed {
			remaining = max(1-run.progress, leastRemaining)
			slotFree = min(slotFree, remaining)
		}
		// In a train with fixed rules, each run waits for the green of those ahead.
		if longest = max(longest, remaining, leastRemaining/4); b.Mode != Adaptive || run.Passed {
			remaining = longest
		}
		lands := f.add(run.places, b.passing(run))
		for _, place := range run.places {
			landing := &landings[place]
			first := lands.less(landing.worlds).and(b.changes[place].good)
			landing.worlds, landing.total = landing.worlds.or(first), landing.total+remaining*float64(first.count())
		}
	}
	return landings, slotFree
}

// pace is the time, in runs, that one more change adds to a long line: its share of a run, and the search if it is bad.
func (b *belief) pace(risk Risk) float64 {
	p, abreast, size := b.badRate, float64(min(b.Slots, b.Depth)), 1.0
	switch {
	case risk == HighRisk || b.Mode == Serial:
		return 1
	case b.Mode == Adaptive:
		// A run tells at most one bit, and the search is about two thirds efficient.
		bits := -p*math.Log2(p) - (1-p)*math.Log2(1-p)
		return min(1/min(abreast*float64(b.BatchSize), MaxCarried)+1.5*bits/float64(b.Slots), 1)
	case b.batches(Change{Risk: risk}):
		size = float64(b.BatchSize)
	}
	// A failure empties the train, and each halving of its batch does so again.
	restarts := (p + b.flakeRate/size) * (1 + math.Log2(size))
	return min(1/(abreast*size)+0.6*restarts, 1)
}
