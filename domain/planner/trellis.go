package planner

import (
	"math/bits"
	"slices"
)

// Every failure needs a bad change or a flake. Going through the suspects one by one, all that matters of those behind
// is which of the unfinished failures they explain. So the suspects form a trellis with few such states at each step,
// and a pass each way gives every suspect's exact chance, and worlds drawn from the exact joint distribution.

// Bounds on the failures of a trellis, and on the states of one step.
const (
	maxSolved = 64
	maxStates = 32
)

// inconclusiveFlakeRate stands for never, and keeps every weight above 0.
const inconclusiveFlakeRate = 1e-4

type trellisState struct {
	explained uint64
	// ifGood and ifBad are the states that follow, and flakes is the chance of those needed if the suspect is good.
	ifGood, ifBad int
	flakes        float64
	// ahead is the weight of all that can follow, and bad is the share of it in which this step's suspect is bad.
	ahead, bad float64
	chance     float64
	worlds     worlds
}

// solve sets the doubt and the worlds of each suspect, unless the failures are too tangled.
func (b *belief) solve() (solved bool) {
	if len(b.failures) == 0 || len(b.failures) > maxSolved {
		return len(b.failures) == 0
	}
	suspects := b.orderSuspects()
	states, steps := b.trellis(suspects)
	if states == nil {
		return false
	}
	states[len(states)-1].ahead = 1
	for step, place := range slices.Backward(suspects) {
		layer, top := states[steps[step]:steps[step+1]], 0.0
		for i := range layer {
			state := &layer[i]
			bad := b.changes[place].odds * states[state.ifBad].ahead
			state.ahead = bad + state.flakes*states[state.ifGood].ahead + 1e-200
			state.bad, top = bad/state.ahead, max(top, state.ahead)
		}
		for i := range layer {
			layer[i].ahead /= top
		}
	}
	states[0].chance, states[0].worlds = 1, everyWorld
	for step, place := range suspects {
		change := &b.changes[place]
		roller := dice(change.id) << 20
		for _, state := range states[steps[step]:steps[step+1]] {
			ifGood, ifBad := &states[state.ifGood], &states[state.ifBad]
			change.doubt += state.chance * state.bad
			ifBad.chance += state.chance * state.bad
			ifGood.chance += state.chance * (1 - state.bad)
			if !state.worlds.isEmpty() {
				bad := roller.pick(state.worlds, state.bad)
				ifBad.worlds = ifBad.worlds.or(bad)
				ifGood.worlds = ifGood.worlds.or(state.worlds.less(bad))
				change.good = change.good.or(state.worlds.less(bad))
			}
		}
	}
	return true
}

// orderSuspects lists them failure by failure, so that few failures are unfinished at once.
func (b *belief) orderSuspects() (suspects []int) {
	for i, failure := range b.failures {
		for _, place := range failure.places {
			if b.changes[place].failures == 0 {
				suspects = append(suspects, place)
			}
			b.changes[place].failures |= 1 << i
		}
	}
	return suspects
}

// trellis returns all states, or nil for too many, and where each step's begin. The last step has no suspect, and one state.
func (b *belief) trellis(suspects []int) (states []trellisState, steps []int) {
	unfinished := make([]uint64, len(suspects)+1)
	for step, place := range slices.Backward(suspects) {
		unfinished[step] = unfinished[step+1] | b.changes[place].failures
	}
	states, steps = make([]trellisState, 1, (2+min(len(b.failures), maxStates/4))*len(suspects)), make([]int, 1, len(suspects)+1)
	for step, place := range suspects {
		first, end, open := steps[step], len(states), unfinished[step+1]
		steps = append(steps, end)
		reach := func(explained uint64) int {
			for i := end; i < len(states); i++ {
				if states[i].explained == explained {
					return i
				}
			}
			states = append(states, trellisState{explained: explained})
			return len(states) - 1
		}
		for i := first; i < end; i++ {
			explained := states[i].explained
			ifGood, ifBad := reach(explained&open), reach((explained|b.changes[place].failures)&open)
			states[i].ifGood, states[i].ifBad, states[i].flakes = ifGood, ifBad, b.allFlakes(unfinished[step]&^open&^explained)
		}
		if len(states)-end > maxStates {
			return nil, nil
		}
	}
	return states, steps
}

// allFlakes is the chance that these failures would all have come about with no bad change.
func (b *belief) allFlakes(failures uint64) float64 {
	chance := 1.0
	for ; failures != 0; failures &= failures - 1 {
		if b.failures[bits.TrailingZeros64(failures)].Inconclusive {
			chance *= inconclusiveFlakeRate
		} else {
			chance *= b.flakeRate
		}
	}
	return chance
}
