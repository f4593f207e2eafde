package storm

import (
	"testing"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/queue"
)

// sabotage makes the queue misbehave, by keeping the truth from it. The zero value does nothing.
type sabotage struct {
	onRules    func(*rules)
	onResult   map[queue.CheckStatus]queue.CheckStatus
	onCommand  func(queue.Command) queue.Command
	onRestored func(*queue.State)
	noBuilds   bool
}

func (f sabotage) rules(r rules) rules {
	if f.onRules != nil {
		f.onRules(&r)
	}
	return r
}

func (f sabotage) result(status queue.CheckStatus) queue.CheckStatus {
	if told, lies := f.onResult[status]; lies {
		return told
	}
	return status
}

func (f sabotage) command(command queue.Command) queue.Command {
	if f.onCommand != nil {
		return f.onCommand(command)
	}
	return command
}

func (f sabotage) restored(state queue.State) queue.State {
	if f.onRestored != nil {
		f.onRestored(&state)
	}
	return state
}

func (f sabotage) builds() bool { return !f.noBuilds }

// instead replaces every command of one type.
func instead[C queue.Command](replace func(C) queue.Command) sabotage {
	return sabotage{onCommand: func(command queue.Command) queue.Command {
		if typed, ok := command.(C); ok {
			return replace(typed)
		}
		return command
	}}
}

func ignoring[C queue.Command]() sabotage {
	return instead(func(C) queue.Command { return queue.NoteTrouble{} })
}

func TestEveryCheckerCanFail(t *testing.T) {
	type statuses = map[queue.CheckStatus]queue.CheckStatus
	for name, c := range map[string]struct {
		breaks rule
		by     sabotage
	}{
		"failures are told as passes": {exact, sabotage{onResult: statuses{queue.CheckFailed: queue.CheckPassed}}},
		"a check is dropped":          {exact, sabotage{onRules: func(r *rules) { r.checks = r.checks[:1]; r.external = nil }}},
		"removals are lost":           {wanted, ignoring[queue.Cancel]()},
		"pauses are lost":             {stopsHold, ignoring[queue.Operate]()},
		"windows are lost":            {stopsHold, sabotage{onRules: func(r *rules) { r.window = window{} }}},
		"a slot too many":             {withinSlots, sabotage{onRules: func(r *rules) { r.slots++ }}},
		"a candidate too many":        {withinCandidates, sabotage{onRules: func(r *rules) { r.candidates++ }}},
		"one too deep":                {withinDepth, sabotage{onRules: func(r *rules) { r.depth++ }}},
		"a batch too large":           {withinBatch, sabotage{onRules: func(r *rules) { r.batch++ }}},
		"a line too long":             {withinWaiting, sabotage{onRules: func(r *rules) { r.waiting++ }}},
		"overtaking is unbounded":     {withinOvertakes, sabotage{onRules: func(r *rules) { r.maxOvertakes = 1000 }}},
		"passes are told as failures": {justEjections, sabotage{onResult: statuses{queue.CheckPassed: queue.CheckFailed}}},
		"nothing is built":            {neverIdle, sabotage{noBuilds: true}},
		"holds are never lifted":      {rightEnd, ignoring[queue.Release]()},
		"pushes are never resolved":   {ends, ignoring[queue.Resolve]()},
		"a restart forgets":           {repeatable, sabotage{onRestored: func(s *queue.State) { s.Knowledge.Memory = planner.Memory{} }}},
		"claims have no lease":        {noRefusal, instead(func(queue.ClaimCheck) queue.Command { return queue.ClaimCheck{} })},
		"paths are hidden": {riskAlone, instead(func(c queue.Enqueue) queue.Command {
			c.Changes[0].Paths = nil
			return c
		})},
		"one change is never urgent, and all others are": {noStarving, instead(func(c queue.Enqueue) queue.Command {
			if c.Changes[0].Change.Name != "c9" {
				c.Priority = queue.Emergency
			}
			return c
		})},
		"every candidate is discarded": {boundedRuns, instead(func(c queue.Submit) queue.Command {
			return queue.DiscardCandidate{Candidate: c.Candidate, Attempt: c.Attempt}
		})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range ordinaryStorms {
				if broken := newStorm(seed, c.by).run(); broken != nil && broken.rule == c.breaks {
					t.Logf("seed %d %s", seed, broken)
					return
				}
			}
			t.Errorf("no storm broke %q", c.breaks)
		})
	}
}
