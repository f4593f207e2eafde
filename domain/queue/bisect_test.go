package queue_test

import (
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// TestBisectionFindsEveryFirstBadCommit puts the regression into each commit of a run of landings and bypasses in turn.
func TestBisectionFindsEveryFirstBadCommit(t *testing.T) {
	// A number is a rebase of that many commits, and 0 a bypass.
	for _, moves := range [][]int{{1}, {4}, {0, 3}, {0, 0, 0}, {1, 3, 0, 0, 4, 2, 0}} {
		commits := 0
		for _, size := range moves {
			commits += max(size, 1)
		}
		for bad := range commits {
			t.Run(fmt.Sprint(moves, bad), func(t *testing.T) {
				w, culprit := brokenWorld(t, moves, bad)
				w.do("validate")
				chain := w.remote.firstParents(w.remote.head())
				slices.Reverse(chain)
				got := w.state.PostMerge.Breakage
				if got.State != queue.Found || got.Bad != chain[bad+1] || got.Culprit.Item != culprit || w.state.PostMerge.LastGreen != chain[bad] {
					t.Fatalf("got %+v, want commit %d of %q\n%s", got, bad, culprit, w.output())
				}
				if bound := bits.Len(uint(len(moves))) + bits.Len(uint(slices.Max(moves))); got.Runs > bound {
					t.Errorf("the search took %d runs, want at most %d", got.Runs, bound)
				}
			})
		}
	}
}

func brokenWorld(t *testing.T, moves []int, bad int) (w *world, culprit queue.ItemID) {
	w = newWorld(t)
	for _, step := range []string{"create check=test post=smoke strategy=rebase", "enable", "validate"} {
		w.do(step)
	}
	commits := 0
	for i, size := range moves {
		branch := fmt.Sprint("b", i, "x")
		for range max(size, 1) {
			file := fmt.Sprint("f", commits)
			if commits++; commits == bad+1 {
				if file = "regression"; size > 0 {
					culprit = queue.ItemID(branch + ".1")
				}
			}
			if size == 0 {
				w.do("bypass file=" + file)
			} else {
				w.do("push " + branch + " file=" + file)
			}
		}
		if size > 0 {
			w.do("add " + branch)
		}
		w.do("merge")
	}
	return w, culprit
}

func TestCoverage(t *testing.T) {
	run := func(state queue.ValidationState) *queue.Validation {
		return &queue.Validation{Commit: repo.CommitID(state), State: state}
	}
	green, red, waiting, later := run(queue.Green), run(queue.Red), run(queue.ValidationWaiting), run(queue.Red)
	for i, c := range []struct {
		own             []*queue.Validation
		later, deciding *queue.Validation
		want            queue.Coverage
	}{
		{nil, nil, nil, queue.CoveragePending},
		{nil, later, later, queue.CoveredByLaterRun},
		{[]*queue.Validation{run(queue.ValidationSuperseded)}, later, later, queue.CoveredByLaterRun},
		{[]*queue.Validation{run(queue.ValidationInconclusive), run(queue.ValidationCancelled)}, nil, nil, queue.CoveragePending},
		{[]*queue.Validation{waiting}, later, waiting, queue.CoveragePending},
		{[]*queue.Validation{green, red}, later, green, queue.CoverageGreen},
		{[]*queue.Validation{waiting, run(queue.ValidationCancelled), red, green}, nil, red, queue.CoverageRed},
	} {
		next := func() (*queue.Validation, error) { return c.later, nil }
		if got, deciding, err := queue.Cover("ENABLED", c.own, next); got != c.want || deciding != c.deciding || err != nil {
			t.Errorf("case %d: got %s by %v, %v; want %s", i, got, deciding, err, c.want)
		}
		if got, _, _ := queue.Cover("DISABLED", c.own, next); got != queue.NotCovered {
			t.Errorf("case %d while disabled: got %s", i, got)
		}
	}
}
