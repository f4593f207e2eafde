//go:build long

package sim

import "testing"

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

// targetSeeds is the command's default. The release check runs this under the race detector, which is ten times slower.
const targetSeeds = 5
