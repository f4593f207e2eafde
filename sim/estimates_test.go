package sim

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/interlock-mq/interlock/domain/planner"
)

// forecasting notes when each change is told, as it arrives, that it should land.
type forecasting struct {
	*production
	arrivals []int
	told     map[int]float64
	// errors are how much later than that each landed, as a share of its wait.
	errors []float64
}

func (f *forecasting) arrive(i int) {
	f.production.arrive(i)
	f.arrivals = append(f.arrivals, i)
}

func (f *forecasting) react() error {
	landedBefore := len(f.rig.Git.Landed)
	if err := f.production.react(); err != nil {
		return err
	}
	for _, i := range f.arrivals {
		id, _ := f.rig.State.ByChange.Get(strconv.Itoa(i))
		if at := f.rig.State.Forecast().Of(id).LandsAt; !at.IsZero() {
			f.told[i] = at.Sub(epoch).Minutes()
		}
	}
	f.arrivals = nil
	for _, branch := range f.rig.Git.Landed[landedBefore:] {
		i := changeNumber(branch)
		if told, estimated := f.told[i]; estimated {
			f.errors = append(f.errors, (f.now-told)/(f.now-f.changes[i].arrives))
		}
	}
	return nil
}

func TestEstimatedLandingsAreNearTheTruth(t *testing.T) {
	for _, name := range []string{"team", "busy", "scarce"} {
		workload := standard(t, name)
		workload.Changes = 500
		w := newWorld(workload, 1)
		started, err := mode(planner.Adaptive).start(w)
		if err != nil {
			t.Fatal(err)
		}
		f := &forecasting{production: started.(*production), told: map[int]float64{}}
		if _, err := w.play(t.Context(), f); err != nil || len(f.errors) < 400 {
			t.Fatalf("%s: %d changes landed with an estimate: %v", name, len(f.errors), err)
		}
		slices.Sort(f.errors)
		bias := f.errors[len(f.errors)/2]
		for i := range f.errors {
			f.errors[i] = math.Abs(f.errors[i])
		}
		slices.Sort(f.errors)
		median, p90 := f.errors[len(f.errors)/2], f.errors[len(f.errors)*9/10]
		t.Logf("%s: the error is %.0f%% of the wait at the median and %.0f%% at p90, with a bias of %+.0f%%", name, 100*median, 100*p90, 100*bias)
		if median > 0.3 || math.Abs(bias) > 0.2 {
			t.Errorf("%s: the estimates are too far off", name)
		}
	}
}
