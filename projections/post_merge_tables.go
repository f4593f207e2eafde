package projections

import (
	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/queue"
)

// queueLog is the enablement history. A row is written once, and its number is its version.
var queueLog = &table[enablement.Change]{
	layout: layout{name: "queue_log", version: 1},
	changed: func(s step, pass func(enablement.Change)) {
		switch s.Payload.(type) {
		case queue.Created, queue.EnablementChanged, queue.LineageStarted:
			pass(s.state.Enablement)
		}
	},
	identify: func(change enablement.Change) (int, bool) { return change.Version, true },
}

var validations = &table[*queue.Validation]{
	layout:   layout{name: "validations", version: 1, columns: []string{"commit_id", "state"}, indexes: []string{"(tenant, queue, commit_id)"}},
	changed:  func(s step, pass func(*queue.Validation)) { unlessNil(s.state.Touched.Validation, pass) },
	current:  func(state queue.State, pass func(*queue.Validation)) { each(state.PostMerge.Open, pass) },
	identify: func(v *queue.Validation) (int, bool) { return v.Attempt, !v.State.IsOpen() },
	search:   func(v *queue.Validation) []string { return []string{string(v.Commit), string(v.State)} },
}

var breakages = &table[*queue.Breakage]{
	layout:   layout{name: "breakages", version: 1},
	changed:  func(s step, pass func(*queue.Breakage)) { unlessNil(s.state.Touched.Breakage, pass) },
	current:  func(state queue.State, pass func(*queue.Breakage)) { unlessNil(state.PostMerge.Breakage, pass) },
	identify: func(b *queue.Breakage) (int, bool) { return b.Number, !b.ClosedAt.IsZero() },
}
