package planner

import (
	"slices"
	"time"
)

// ID names a change for as long as it stays in line.
type ID int

// Risk says how much company a change may have.
type Risk string

// The risk classes.
const (
	LowRisk    Risk = "LOW"
	NormalRisk Risk = "NORMAL"
	// HighRisk is tested and landed alone, on the target's head.
	HighRisk Risk = "HIGH"
)

// Risks lists the classes, lowest first.
func Risks() []Risk { return []Risk{LowRisk, NormalRisk, HighRisk} }

// Change is one that may be tested now.
type Change struct {
	ID ID
	// After must come before it in any run. They are earlier in the line.
	After []ID
	Risk  Risk
	// Urgent is an emergency, or the change that one waits for. It has no After.
	Urgent bool
	// Since is when it joined the line, less the head start of its priority.
	Since time.Time
	// FailedBefore is true when its revision has been ejected before.
	FailedBefore bool
}

// Purpose is what a run was started for.
type Purpose string

// The purposes.
const (
	// Train adds one change to the run ahead, or to the target.
	Train Purpose = "TRAIN"
	// Batch adds several.
	Batch Purpose = "BATCH"
	// Hedge covers for a run that may fail, by leaving out what is suspect in it.
	Hedge Purpose = "HEDGE"
	// Probe finds out which change caused a failure.
	Probe Purpose = "PROBE"
	// Hotfix is an emergency, directly on the target.
	Hotfix Purpose = "HOTFIX"
)

// Run is a current candidate. Landing it makes every run stale that does not start with all of its changes.
type Run struct {
	// Number is unique, and rises with each run.
	Number int
	// Changes are all that it has above the target's head, in order. Each is in the line.
	Changes []ID
	// Own counts the last of those, which it added to the run that it was built on.
	Own     int
	Purpose Purpose
	// Started is when its latest attempt began.
	Started time.Time
	// Passed runs hold no slot.
	Passed bool
}

// Mode is a way of planning.
type Mode string

// The modes.
const (
	Serial      Mode = "SERIAL"
	Speculative Mode = "SPECULATIVE"
	Batched     Mode = "BATCH"
	Hybrid      Mode = "HYBRID"
	Adaptive    Mode = "ADAPTIVE"
)

// Recovery is what the modes with fixed batches do when one fails.
type Recovery string

// The recoveries.
const (
	Split          Recovery = "SPLIT"
	OneByOne       Recovery = "SERIAL"
	RemoveKnownBad Recovery = "REMOVE_KNOWN_BAD"
	Manual         Recovery = "MANUAL"
)

// Rules are the policy's bounds on planning. Every number is at least 1, but for FlakeRetries and SplitRuns.
type Rules struct {
	Mode Mode
	// Slots bounds the runs that have not passed.
	Slots int
	// Depth bounds how many runs may stand one on another, and BatchSize what each adds to the one beneath.
	Depth, BatchSize int
	Recovery         Recovery
	// SplitRuns is how many runs may go into splitting one batch before the rest go one by one.
	SplitRuns int
	// FlakeRetries is how many failures that a change alone explains Adaptive may put down to flakes.
	FlakeRetries int
}

// Bounds that keep the cost of planning, and the size of a candidate, apart from the length of the line.
const (
	// Horizon is how much of the line a Situation shows, beside the changes that runs carry.
	Horizon = 300
	// MaxCarried bounds a run's changes.
	MaxCarried = 200
)

// Situation is all that planning may depend on.
type Situation struct {
	Rules
	// Now is the time of the queue's latest event. Nothing asks again until there is another.
	Now time.Time
	// Line is in order of priority and arrival, each change after those that it waits for.
	Line []Change
	// Beyond counts the changes past the horizon.
	Beyond int
	// Runs are oldest first.
	Runs []Run
	Knowledge
}

// Proposal is a run to start.
type Proposal struct {
	Changes []ID
	Purpose Purpose
	// Why is a clause for people, such as "it is first in line". It names no change.
	Why string
}

// Ejection takes a change out of the line.
type Ejection struct {
	Change ID
	// Failure is the Run of the open failure that it is ejected for.
	Failure int
	// Undecided is true when the change is not to blame, and a person must choose.
	Undecided bool
	// Why is a clause on what makes the failure this change's. It is empty when that is plain.
	Why string
}

// Stop ends a run that is no longer worth its slot.
type Stop struct {
	Run int
	Why string
}

// Verdicts are a review's results. The queue may put off an ejection while it doubts the target; the change then
// stays in line, and must hold up no other.
type Verdicts struct {
	Ejections []Ejection
	Stops     []Stop
}

func (s Situation) running() (count int) {
	for _, run := range s.Runs {
		if !run.Passed {
			count++
		}
	}
	return count
}

func (s Situation) runOf(changes []ID) (Run, bool) {
	i := slices.IndexFunc(s.Runs, func(run Run) bool { return slices.Equal(run.Changes, changes) })
	if i < 0 {
		return Run{}, false
	}
	return s.Runs[i], true
}

func (s Situation) carried() map[ID]bool {
	carried := map[ID]bool{}
	for _, run := range s.Runs {
		for _, id := range run.Changes {
			carried[id] = true
		}
	}
	return carried
}

func startsWith(changes, prefix []ID) bool {
	return len(prefix) <= len(changes) && slices.Equal(changes[:len(prefix)], prefix)
}

func containsAll(changes, wanted []ID) bool {
	return !slices.ContainsFunc(wanted, func(id ID) bool { return !slices.Contains(changes, id) })
}
