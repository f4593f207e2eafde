package repository

import (
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// A command can push with credentials that Interlock never sees, so nothing shows for sure which run caused an event.
// Whatever happens during a run may be its doing, and is one deeper than that run. A loop gets deeper with each turn
// until its next run is held, and then nothing more happens. People who are merely busy go on pushing while nothing
// runs, which releases what was held.

// MaxDepth is the depth at which a run is held.
const MaxDepth = 20

// depthsRemembered bounds the commits whose depth outlasts their way through a queue.
const depthsRemembered = 2000

const heldDetail = "each of the last 20 runs may have started the next, so it waits for an event that no run can have caused, or for an admin"

// depthDuring is the depth of something that happened between two times.
func (s State) depthDuring(from, until time.Time) (depth int) {
	for _, run := range s.Runs.All() {
		if run.State == RunIsRunning && !run.StartedAt.After(until) {
			depth = max(depth, run.Depth+1)
		}
	}
	for ended, at := range s.Ends {
		if !at.IsZero() && !at.Before(from) {
			depth = max(depth, ended+1)
		}
	}
	return depth
}

// depthsOf has one for each of a move's arrivals, and at least one. What a queue lands is as deep as its change was
// when that was pushed, however long ago, and whatever runs now.
func (d *decision) depthsOf(move repo.RefMove, look Look, pushed int) []int {
	if len(move.Arrivals) == 0 {
		return []int{pushed}
	}
	depths, depth := make([]int, len(move.Arrivals)), pushed
	for i, arrival := range slices.Backward(move.Arrivals) {
		if revision, landed := look.Landed[arrival.Commit]; landed && move.Target {
			var known bool
			if depth, known = d.Depths.Get(revision); !known {
				depth = pushed
			}
		}
		depths[i] = depth
	}
	return depths
}

func (d *decision) releaseHeld() {
	for _, run := range d.Runs.All() {
		if run.State == RunIsHeld {
			d.emit(RunReleased{run.RunOf})
		}
	}
}

// LastEnd is when a runner last stopped running something.
func (s State) LastEnd() time.Time { return slices.MaxFunc(s.Ends[:], time.Time.Compare) }
