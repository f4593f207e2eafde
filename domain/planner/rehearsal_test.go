package planner

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

var epoch = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

func defaults(slots int) Rules {
	return Rules{Mode: Adaptive, Slots: slots, Depth: 1000, BatchSize: 100, FlakeRetries: 3, Recovery: Split, SplitRuns: 16}
}

// rehearsal drives the planner as a queue does, and checks each answer against the contract.
type rehearsal struct {
	Situation
	t   *testing.T
	rng *rand.Rand

	bad     map[ID]bool
	clashes [][2]ID
	flake   float64
	// paused puts off landings, and doubting ejections.
	paused, doubting bool

	arrivals        []Change
	attempts        map[int]attempt
	started         int
	landed, ejected []ID
}

type attempt struct {
	ends   time.Time
	passes bool
}

func rehearse(t *testing.T, rules Rules, seed uint64) *rehearsal {
	return &rehearsal{
		Situation: Situation{Rules: rules, Now: epoch},
		t:         t, rng: rand.New(rand.NewPCG(seed, 0)), bad: map[ID]bool{}, attempts: map[int]attempt{},
	}
}

// queueUp puts changes 1 to count in line at once.
func (r *rehearsal) queueUp(count int) *rehearsal {
	for id := range ID(count) {
		r.Line = append(r.Line, Change{ID: id + 1, Risk: NormalRisk, Since: r.Now})
	}
	return r
}

// play goes on until nothing more will happen.
func (r *rehearsal) play() {
	r.t.Helper()
	for r.settle(); r.step(); r.settle() {
		if r.started > 5000 {
			r.t.Fatalf("still going after %d runs", r.started)
		}
	}
}

func (r *rehearsal) step() bool {
	first := -1
	for i, run := range r.Runs {
		if !run.Passed && (first < 0 || r.attempts[run.Number].ends.Before(r.attempts[r.Runs[first].Number].ends)) {
			first = i
		}
	}
	switch {
	case len(r.arrivals) > 0 && (first < 0 || r.arrivals[0].Since.Before(r.attempts[r.Runs[first].Number].ends)):
		change := r.arrivals[0]
		change.After = slices.DeleteFunc(change.After, func(id ID) bool { return !r.inLine(id) })
		r.Now, r.Line, r.arrivals = change.Since, append(r.Line, change), r.arrivals[1:]
	case first >= 0:
		run := r.Runs[first]
		r.Now = r.attempts[run.Number].ends
		result := Result{Run: run.Number, Changes: run.Changes, Own: run.Own, Took: r.Now.Sub(run.Started)}
		if r.attempts[run.Number].passes {
			r.Runs[first].Passed, r.Knowledge = true, r.Passed(result)
		} else {
			r.Runs, r.Knowledge = slices.Delete(r.Runs, first, first+1), r.Failed(result)
		}
	default:
		return false
	}
	return true
}

func (r *rehearsal) settle() {
	for r.review() || r.land() {
		continue
	}
	for proposal, due := Next(r.Situation); due; proposal, due = Next(r.Situation) {
		if again, _ := Next(r.restored()); !reflect.DeepEqual(again, proposal) {
			r.t.Fatalf("proposed %v, and %v after a snapshot", proposal, again)
		}
		r.start(proposal)
	}
	if verdicts := Review(r.Situation); slices.ContainsFunc(verdicts.Stops, func(stop Stop) bool {
		return r.Runs[slices.IndexFunc(r.Runs, func(run Run) bool { return run.Number == stop.Run })].Started.Equal(r.Now)
	}) {
		r.t.Fatalf("would stop a run that has just begun: %v", verdicts.Stops)
	}
}

func (r *rehearsal) restored() Situation {
	s := r.Situation
	saved, err := json.Marshal(s.Knowledge)
	s.Knowledge = Knowledge{}
	if err != nil || json.Unmarshal(saved, &s.Knowledge) != nil {
		r.t.Fatalf("knowledge does not survive JSON: %s, %v", saved, err)
	}
	return s
}

func (r *rehearsal) review() (acted bool) {
	verdicts := Review(r.Situation)
	for _, stop := range verdicts.Stops {
		i := slices.IndexFunc(r.Runs, func(run Run) bool { return run.Number == stop.Run })
		if stop.Why == "" || r.Runs[i].Passed {
			r.t.Fatalf("stopped %+v because %q", r.Runs[i], stop.Why)
		}
		r.Runs, acted = slices.Delete(r.Runs, i, i+1), true
	}
	if r.doubting || len(verdicts.Ejections) == 0 {
		return acted
	}
	ejection := verdicts.Ejections[0]
	failure := r.Failures[slices.IndexFunc(r.Failures, func(f Failure) bool { return f.Run == ejection.Failure })]
	company := except(failure.Changes, []ID{ejection.Change})
	if len(company) != len(failure.Changes)-1 ||
		len(company) > 0 && !slices.ContainsFunc(r.Runs, func(run Run) bool { return run.Passed && containsAll(run.Changes, company) }) {
		r.t.Fatalf("ejected %d for a failure of %v", ejection.Change, failure.Changes)
	}
	r.ejected, r.Knowledge = append(r.ejected, ejection.Change), r.Ejected(ejection.Change)
	r.Runs = slices.DeleteFunc(r.Runs, func(run Run) bool { return slices.Contains(run.Changes, ejection.Change) })
	r.remove([]ID{ejection.Change})
	return true
}

func (r *rehearsal) land() bool {
	if r.paused || r.running() == len(r.Runs) {
		return false
	}
	landing, due := Landing(r.Situation)
	if due && !landing.Passed || !due && r.running() == 0 {
		r.t.Fatalf("landing gave %+v, %t among %+v", landing, due, r.Runs)
	}
	if !due {
		return false
	}
	count := len(landing.Changes)
	r.Runs = slices.DeleteFunc(r.Runs, func(run Run) bool { return len(run.Changes) == count || !startsWith(run.Changes, landing.Changes) })
	for i := range r.Runs {
		r.Runs[i].Changes = r.Runs[i].Changes[count:]
	}
	r.landed, r.Knowledge = append(r.landed, landing.Changes...), r.Landed(landing.Changes)
	r.remove(landing.Changes)
	return true
}

func (r *rehearsal) remove(changes []ID) {
	r.Line = slices.DeleteFunc(r.Line, func(change Change) bool { return slices.Contains(changes, change.ID) })
	for i, change := range r.Line {
		r.Line[i].After = except(change.After, changes)
	}
}

func (r *rehearsal) inLine(id ID) bool {
	return slices.ContainsFunc(r.Line, func(change Change) bool { return change.ID == id })
}

func (r *rehearsal) start(proposal Proposal) {
	changes := proposal.Changes
	own, depth := len(changes), 1
	for _, run := range r.Runs {
		if startsWith(changes, run.Changes) {
			own, depth = min(own, len(changes)-len(run.Changes)), depth+1
		}
	}
	if own == 0 || own > r.BatchSize || depth > r.Depth || len(changes) > MaxCarried || r.running() >= r.Slots || proposal.Why == "" {
		r.t.Fatalf("proposed %+v among %+v under %+v", proposal, r.Runs, r.Rules)
	}
	for i, id := range changes {
		change := r.Line[slices.IndexFunc(r.Line, func(change Change) bool { return change.ID == id })]
		if slices.Contains(changes[:i], id) || !containsAll(changes[:i], change.After) || change.Risk == HighRisk && len(changes) > 1 {
			r.t.Fatalf("proposed %v, with %+v", changes, change)
		}
	}
	passes := !r.isBroken(changes) && r.rng.Float64() >= r.flake
	took := float64(20*time.Minute) * math.Exp(r.rng.NormFloat64()/4)
	if !passes {
		took *= 0.3 + 0.7*r.rng.Float64()
	}
	r.started++
	r.attempts[r.started] = attempt{r.Now.Add(time.Duration(took)), passes}
	r.Runs, r.Knowledge = append(r.Runs, Run{r.started, changes, own, proposal.Purpose, r.Now, false}), r.Started(changes)
}

func (r *rehearsal) isBroken(changes []ID) bool {
	tree := slices.Concat(r.landed, changes)
	return slices.ContainsFunc(changes, func(id ID) bool { return r.bad[id] }) ||
		slices.ContainsFunc(r.clashes, func(pair [2]ID) bool { return containsAll(tree, pair[:]) })
}
