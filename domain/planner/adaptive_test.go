package planner

import (
	"math"
	"slices"
	"testing"
	"time"
)

// randomRehearsal has 40 changes of every kind arrive under random rules.
func randomRehearsal(t *testing.T, seed uint64) *rehearsal {
	r := rehearse(t, Rules{}, seed)
	among := func(choices ...int) int { return choices[r.rng.IntN(len(choices))] }
	r.Rules = Rules{Mode: Adaptive, Slots: among(1, 2, 4, 30), Depth: among(1, 3, 1000), BatchSize: among(1, 4, 100), FlakeRetries: among(0, 1, 3)}
	r.flake = float64(among(0, 0, 25)) / 100
	badPercent, gap, at := among(0, 10, 40), among(0, 3, 20), epoch
	for id := ID(1); id <= 40; id++ {
		at = at.Add(time.Duration(r.rng.ExpFloat64() * float64(gap) * float64(time.Minute)))
		change, earlier := Change{ID: id, Risk: NormalRisk, Since: at}, max(id-ID(1+r.rng.IntN(5)), 1)
		switch kind := r.rng.IntN(30); {
		case kind == 0:
			change.Risk = HighRisk
		case kind < 5:
			change.Risk = LowRisk
		case kind < 9 && id > 1:
			change.After = []ID{earlier}
		case kind < 11 && id > 1:
			r.clashes = append(r.clashes, [2]ID{earlier, id})
		}
		r.bad[id], r.arrivals = r.rng.IntN(100) < badPercent, append(r.arrivals, change)
	}
	return r
}

func (r *rehearsal) expectAllSettled(seed uint64) {
	r.t.Helper()
	if len(r.Line) > 0 || len(r.Failures)+len(r.Cleared) > 0 {
		r.t.Fatalf("seed %d: left %v in line, knowing %+v", seed, r.Line, r.Knowledge)
	}
	for _, id := range r.ejected {
		clashes := slices.ContainsFunc(r.clashes, func(pair [2]ID) bool { return slices.Contains(pair[:], id) })
		if r.flake == 0 && !r.bad[id] && !clashes {
			r.t.Fatalf("seed %d: ejected %d, which is good, though nothing flakes", seed, id)
		}
	}
}

func TestEveryChangeLandsOrIsEjectedWithinTheRules(t *testing.T) {
	for seed := range uint64(60) {
		r := randomRehearsal(t, seed)
		r.play()
		r.expectAllSettled(seed)
	}
}

func TestPuttingOffLandingsOrEjectionsStartsNoLoop(t *testing.T) {
	for seed := range uint64(30) {
		r := randomRehearsal(t, seed)
		r.paused, r.doubting = seed%3 != 0, seed%3 != 1
		r.play()
		r.paused, r.doubting = false, false
		r.play()
		r.expectAllSettled(seed)
	}
}

func TestACondemnedChangeHoldsUpNobody(t *testing.T) {
	for seed := range uint64(20) {
		r := rehearse(t, defaults(1+int(seed%4)), seed).queueUp(12)
		r.bad[1], r.bad[7], r.doubting = true, true, true
		r.play()
		if len(r.landed) != 10 {
			t.Fatalf("seed %d: landed only %v", seed, r.landed)
		}
	}
}

func TestOfAPairThatClashesTheEarlierLands(t *testing.T) {
	for seed := range uint64(40) {
		r := rehearse(t, defaults(1+int(seed%4)), seed).queueUp(2)
		r.clashes = [][2]ID{{1, 2}}
		r.play()
		if !slices.Equal(r.landed, []ID{1}) || !slices.Equal(r.ejected, []ID{2}) {
			t.Fatalf("seed %d: landed %v and ejected %v", seed, r.landed, r.ejected)
		}
	}
}

func TestFailuresAloneEjectByTheQueuesFlakiness(t *testing.T) {
	for name, c := range map[string]struct {
		runs          Tally
		retries, want int
	}{
		"no history":        {Tally{}, 3, 2},
		"never flakes":      {Tally{Good: 500}, 3, 1},
		"often flakes":      {Tally{Good: 200, Bad: 200}, 3, 4},
		"no retries":        {Tally{Good: 200, Bad: 200}, 0, 1},
		"one retry at most": {Tally{Good: 200, Bad: 200}, 1, 2},
	} {
		r := rehearse(t, defaults(4), 1).queueUp(1)
		r.bad[1], r.Memory.Runs, r.FlakeRetries = true, c.runs, c.retries
		if r.play(); r.started != c.want || len(r.ejected) != 1 {
			t.Errorf("%s: ejected %v after %d runs, want %d", name, r.ejected, r.started, c.want)
		}
	}
}

func TestAnInconclusiveFailureIsNeverRepeatedAndTeachesNoRate(t *testing.T) {
	s := rehearse(t, defaults(1), 1).queueUp(2).Situation
	s.Knowledge = s.Failed(Result{Run: 1, Changes: []ID{1, 2}, Own: 2, Took: time.Minute, Inconclusive: true})
	if proposal, _ := Next(s); !slices.Equal(proposal.Changes, []ID{1}) {
		t.Errorf("proposed %v, want the first alone", proposal.Changes)
	}
	s.Knowledge = s.Failed(Result{Run: 2, Changes: []ID{1}, Own: 1, Took: time.Minute, Inconclusive: true})
	if got, want := Review(s).Ejections, []Ejection{{Change: 1, Failure: 2}}; !slices.Equal(got, want) {
		t.Errorf("ejects %v, want %v", got, want)
	}
	if memory := s.Ejected(1).Memory; memory != (Memory{}) {
		t.Errorf("learned %+v", memory)
	}
}

func TestAChangeInDoubtIsNotLeftToTheEndOfABacklog(t *testing.T) {
	for seed := range uint64(5) {
		r := rehearse(t, defaults(2), seed).queueUp(40)
		r.Depth, r.BatchSize, r.Line[1].FailedBefore = 2, 1, true
		r.Knowledge = r.Failed(Result{Run: -2, Changes: []ID{1}, Own: 1, Took: time.Minute})
		r.play()
		if flaked, retried := slices.Index(r.landed, 1), slices.Index(r.landed, 2); len(r.landed) < 40 || max(flaked, retried) > 2*overdueLandings {
			t.Errorf("seed %d: landed %v", seed, r.landed)
		}
	}
}

func TestForecastSharesSuspicionAndWaitsByWhatIsUnderWay(t *testing.T) {
	for _, mode := range []Mode{Adaptive, Batched} {
		s := rehearse(t, defaults(1), 1).queueUp(4).Situation
		s.Mode, s.Memory = mode, Memory{RunTime: 20 * time.Minute, Changes: Tally{Good: 495, Bad: 5}, Runs: Tally{Good: 500}}
		s.Knowledge = s.Failed(Result{Run: 1, Changes: []ID{2, 3}, Own: 2, Took: 20 * time.Minute})
		s.Runs = []Run{{Number: 2, Changes: []ID{1}, Own: 1, Started: s.Now.Add(-15 * time.Minute)}}
		line := Forecast(s).Line
		if line[0].Suspicion != 0 || line[3].Suspicion != 0 || math.Abs(line[1].Suspicion-0.5) > 0.03 || math.Abs(line[2].Suspicion-0.5) > 0.03 {
			t.Errorf("%s: suspicions in %+v", mode, line)
		}
		if line[0].Wait.Round(time.Minute) != 5*time.Minute || line[3].Wait < 25*time.Minute || line[3].Wait > 45*time.Minute {
			t.Errorf("%s: waits in %+v", mode, line)
		}
		if s.Memory.RunTime = 0; Forecast(s).Line[3].Wait != 0 {
			t.Errorf("%s: gives a wait with no history", mode)
		}
	}
}

func TestALowRiskKeepsItsTurnInABacklog(t *testing.T) {
	for _, batchSize := range []int{1, 3, 8} {
		s := rehearse(t, defaults(2), 1).queueUp(60).Situation
		s.BatchSize, s.Line[0].Risk = batchSize, LowRisk
		if proposal, _ := Next(s); !slices.Contains(proposal.Changes, 1) {
			t.Errorf("with batches of %d, the first run is %v", batchSize, proposal.Changes)
		}
	}
}
