package sim

import (
	"context"
	"encoding/xml"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func standard(t testing.TB, name string) Workload {
	t.Helper()
	workloads, err := ParseWorkloads(StandardWorkloads)
	if err == nil {
		workloads, err = Only(workloads, []string{name})
	}
	if err != nil {
		t.Fatal(err)
	}
	return workloads[0]
}

func figuresOf(t testing.TB, workload Workload, policy string, seeds int) *Figures {
	t.Helper()
	policies, err := ChoosePolicies([]string{policy})
	if err != nil {
		t.Fatal(err)
	}
	results, err := Compare(t.Context(), workload, policies, seeds)
	if err != nil {
		t.Fatal(err)
	}
	return results[0].Figures
}

// The figures are those of a separate implementation of the same rules, with other random numbers. A p95 of 0 means
// that it could not keep up. Near saturation, figures vary more with the seeds.
func TestThePeersAgreeWithASeparateImplementation(t *testing.T) {
	for _, c := range []struct {
		workload, policy string
		p95, within      float64
	}{
		{"team", "serial", 0, 0},
		{"team", "train", 29, 0.08},
		{"team", "zuul", 27, 0.08},
		{"team", "bors", 76, 0.2},
		{"team", "tuned", 24.2, 0.04},
		{"team", "oracle", 21.6, 0.03},
		{"busy", "train", 869, 0.5},
		{"busy", "zuul", 461, 0.5},
		{"busy", "bors", 0, 0},
		{"busy", "oracle", 25.7, 0.03},
		{"flaky", "train", 182, 0.5},
		{"flaky", "zuul", 2141, 0.5},
		{"flaky", "bors", 1135, 0.5},
		{"flaky", "oracle", 26.2, 0.03},
		{"scarce", "train", 0, 0},
		{"scarce", "bors", 664, 0.5},
		{"scarce", "tuned", 174, 0.15},
		{"scarce", "oracle", 79, 0.03},
		{"clashing", "train", 662, 0.5},
		{"clashing", "zuul", 197, 0.5},
		{"clashing", "oracle", 25.6, 0.03},
		{"monorepo", "zuul", 0, 0},
		{"monorepo", "oracle", 18.5, 0.03},
	} {
		got := figuresOf(t, standard(t, c.workload), c.policy, 5)
		if (got == nil) != (c.p95 == 0) || got != nil && math.Abs(got.P95/c.p95-1) > c.within {
			t.Errorf("%s on %s: got %+v, want a p95 of %v", c.policy, c.workload, got, c.p95)
		}
	}
}

func TestAdaptiveBeatsTheBestFixedRuleOnShortWorkloads(t *testing.T) {
	for _, name := range []string{"flaky", "clashing"} {
		workload := standard(t, name)
		workload.Changes = 400
		adaptive, tuned := figuresOf(t, workload, "adaptive", 3), figuresOf(t, workload, "tuned", 3)
		if adaptive == nil || adaptive.P95 > tuned.P95 || adaptive.CIMinutesPerChange > 1.05*tuned.CIMinutesPerChange || adaptive.WronglyEjectedPercent > 0.3 {
			t.Errorf("%s: adaptive has %+v, and tuned %+v", name, adaptive, tuned)
		}
	}
}

func burst(changes, slots int, bad float64) Workload {
	return Workload{Name: "burst", Changes: changes, PerHour: 1e6, Slots: slots, CIMinutes: 20, CISigma: 0.25, Bad: bad, HorizonMinutes: 1e5}
}

// A planner that learns how many changes are bad only from ejections keeps testing batches that cannot pass.
func TestAColdBacklogOfManyBadChangesIsClearedQuickly(t *testing.T) {
	workload := burst(300, 6, 0.09)
	workload.Flake = 0.02
	adaptive, train := figuresOf(t, workload, "adaptive", 1), figuresOf(t, workload, "train", 1)
	if adaptive.P95 > 0.6*train.P95 || adaptive.CIMinutesPerChange > workload.CIMinutes {
		t.Errorf("adaptive has %+v, and a train %+v", adaptive, train)
	}
}

func TestABurstOfGoodChangesLandsInFewLargeRuns(t *testing.T) {
	workload := burst(1000, 8, 0)
	if got := figuresOf(t, workload, "adaptive", 1); got.P95 > 9*workload.CIMinutes || got.CIMinutesPerChange > workload.CIMinutes/15 {
		t.Errorf("got %+v", got)
	}
}

func TestSpareSlotsAreNotSpentOnLongShots(t *testing.T) {
	workload := standard(t, "team")
	workload.Changes, workload.Slots = 300, 200
	if got := figuresOf(t, workload, "adaptive", 3); got.CIMinutesPerChange > 1.25*workload.CIMinutes {
		t.Errorf("got %+v", got)
	}
}

func TestEveryPolicyGivesTheSameFiguresEachTime(t *testing.T) {
	workload := standard(t, "clashing")
	workload.Changes, workload.HorizonMinutes = 60, 1e5
	first, err := Compare(t.Context(), workload, Policies(), 2)
	if err != nil || slices.ContainsFunc(first, func(r Result) bool { return r.Figures == nil }) {
		t.Fatalf("got %+v, %v", first, err)
	}
	if again, err := Compare(t.Context(), workload, Policies(), 2); err != nil || !reflect.DeepEqual(first, again) {
		t.Errorf("got %+v, then %+v, %v", first, again, err)
	}
}

func TestASimulationCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Compare(ctx, standard(t, "monorepo"), Policies(), 5); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheChartKeepsNamesAsTextAndItsBarsToScale(t *testing.T) {
	const name = `<script>&"`
	var chart struct {
		Texts []string `xml:"text"`
		Bars  []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	drawn := Chart([]Result{{name, "serial", nil}, {name, "tuned", &Figures{P50: 20, P95: 80}}, {name, "adaptive", &Figures{P50: 10, P95: 40}}}, 5)
	if err := xml.Unmarshal(drawn, &chart); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(chart.Texts, name) || !strings.Contains(string(drawn), "cannot keep up") {
		t.Errorf("it says %q", chart.Texts)
	}
	// The first is the background.
	for i, want := range []float64{barsWidth, barsWidth / 4, barsWidth / 2, barsWidth / 8.0} {
		if got := chart.Bars[i+1].Width; got != want {
			t.Errorf("bar %d is %v wide, want %v", i, got, want)
		}
	}
}
