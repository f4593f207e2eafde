package sim

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// world is one draw of a workload: the changes, what CI makes of them, the clock and the score. Times are minutes.
// Every policy meets the same changes under the same seed.
type world struct {
	Workload
	changes []change
	ci      *rand.Rand

	now, horizon float64
	// agenda has what is yet to happen, the soonest last. First arrivals are not in it.
	agenda  []happening
	arrived int

	waits          []float64
	ciMinutes      float64
	wronglyEjected int
	// settled counts the changes that have landed or been rightly ejected.
	settled int
}

type change struct {
	arrives     float64
	bad, landed bool
	clashes     []int
}

type happening struct {
	at float64
	// do reports whether anything came of it.
	do func() bool
}

// clashReach is how many changes back a clash may be.
const clashReach = 10

func newWorld(workload Workload, seed int) *world {
	w := &world{Workload: workload, changes: make([]change, workload.Changes), ci: rand.New(rand.NewPCG(uint64(seed), 2))}
	random, at := rand.New(rand.NewPCG(uint64(seed), 1)), 0.0
	for i := range w.changes {
		at += random.ExpFloat64() * 60 / w.PerHour
		w.changes[i].arrives, w.changes[i].bad = at, random.Float64() < w.Bad
		if i > 0 && random.Float64() < w.Clash {
			other := i - 1 - random.IntN(min(i, clashReach))
			w.changes[i].clashes, w.changes[other].clashes = append(w.changes[i].clashes, other), append(w.changes[other].clashes, i)
		}
	}
	w.horizon = cmp.Or(w.HorizonMinutes, 1.5*at)
	return w
}

// isBroken says whether the target fails with these changes on it.
func (w *world) isBroken(changes ...int) bool {
	for _, i := range changes {
		if w.changes[i].bad || slices.ContainsFunc(w.changes[i].clashes, func(j int) bool { return w.changes[j].landed || slices.Contains(changes, j) }) {
			return true
		}
	}
	return false
}

// test draws how a run would end, and when.
func (w *world) test(changes []int) (passes bool, ends float64) {
	passes = !w.isBroken(changes...) && w.ci.Float64() >= w.Flake
	took := w.CIMinutes * math.Exp(w.ci.NormFloat64()*w.CISigma)
	if !passes {
		took *= 0.3 + 0.7*w.ci.Float64()
	}
	return passes, w.now + took
}

func (w *world) schedule(at float64, do func() bool) {
	i, _ := slices.BinarySearchFunc(w.agenda, at, func(h happening, at float64) int { return cmp.Compare(at, h.at) })
	w.agenda = slices.Insert(w.agenda, i, happening{at, do})
}

func (w *world) land(i int) {
	w.changes[i].landed, w.waits = true, append(w.waits, w.now-w.changes[i].arrives)
	w.settled++
}

// eject has a good change come back.
func (w *world) eject(i int, to scheduler) {
	if w.isBroken(i) {
		w.settled++
		return
	}
	w.wronglyEjected++
	w.schedule(w.now+w.RequeueMinutes, func() bool { to.arrive(i); return true })
}

// scheduler is a policy at work in a world.
type scheduler interface {
	arrive(change int)
	// react does all that is due.
	react() error
}

// play returns nil figures if the scheduler is still at work at the horizon, or lands nothing.
func (w *world) play(ctx context.Context, s scheduler) (*Figures, error) {
	for w.settled < len(w.changes) {
		next := happening{at: math.Inf(1)}
		if last := len(w.agenda) - 1; w.arrived < len(w.changes) && (last < 0 || w.changes[w.arrived].arrives <= w.agenda[last].at) {
			next = happening{w.changes[w.arrived].arrives, func() bool { s.arrive(w.arrived); w.arrived++; return true }}
		} else if last >= 0 {
			next, w.agenda = w.agenda[last], w.agenda[:last]
		}
		if w.now = next.at; w.now > w.horizon {
			return nil, nil
		}
		if !next.do() {
			continue
		}
		if err := cmp.Or(s.react(), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return w.figures(), nil
}

func (w *world) figures() *Figures {
	if len(w.waits) == 0 {
		return nil
	}
	slices.Sort(w.waits)
	landed := float64(len(w.waits))
	return &Figures{w.waits[len(w.waits)/2], w.waits[int(landed*0.95)], w.ciMinutes / landed, 100 * float64(w.wronglyEjected) / landed}
}
