//go:build long

package sim

import (
	"os"
	"testing"
)

// The limits on CI are 1.05 times what the best fixed rule spends.
func TestAdaptiveReachesItsTargets(t *testing.T) {
	for name, target := range map[string]struct{ p95, tunedCIMinutes float64 }{
		"team": {25, 16.0}, "busy": {46, 21.9}, "flaky": {38, 24.1}, "scarce": {128, 29.3}, "clashing": {50, 21.4}, "monorepo": {45, 27.4},
	} {
		got := figuresOf(t, standard(t, name), "adaptive", targetSeeds)
		if got == nil || got.P95 > target.p95 || got.CIMinutesPerChange > 1.05*target.tunedCIMinutes || got.WronglyEjectedPercent > 0.3 {
			t.Errorf("%s: got %+v, want %+v", name, got, target)
		}
	}
}

func TestAdaptiveKeepsUpWithTheBestFixedRuleOnUnlikeWorkloads(t *testing.T) {
	file, err := os.ReadFile("testdata/unlike.json")
	if err != nil {
		t.Fatal(err)
	}
	workloads, err := ParseWorkloads(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, workload := range workloads {
		adaptive, tuned := figuresOf(t, workload, "adaptive", targetSeeds), figuresOf(t, workload, "tuned", targetSeeds)
		t.Logf("%s: adaptive %+v, tuned %+v", workload.Name, adaptive, tuned)
		if adaptive == nil || tuned != nil && (adaptive.P95 > 1.05*tuned.P95 || adaptive.WronglyEjectedPercent > tuned.WronglyEjectedPercent) {
			t.Errorf("%s: adaptive is behind", workload.Name)
		}
	}
}

// targetSeeds is the command's default. The release check runs this under the race detector, which is ten times slower.
const targetSeeds = 5
