package projections

import (
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
)

// Transition is one event in an item's history.
type Transition struct {
	Revision  int               `json:"revision"`
	Event     string            `json:"event"`
	Actor     string            `json:"actor"`
	At        time.Time         `json:"at"`
	State     queue.ItemState   `json:"state"`
	Reason    queue.Reason      `json:"reason,omitempty"`
	Detail    string            `json:"detail,omitempty"`
	Candidate queue.CandidateID `json:"candidate,omitempty"`
}

type timeline struct {
	item        *queue.Item
	transitions []Transition
}

var timelines = &table[timeline]{
	layout: layout{name: "item_timelines", version: 3, appends: true},
	changed: func(s step, pass func(timeline)) {
		for _, item := range s.state.Touched.Items {
			pass(timeline{item, []Transition{transition(s, item)}})
		}
	},
	merge: func(earlier, later timeline) timeline {
		return timeline{later.item, slices.Concat(earlier.transitions, later.transitions)}
	},
	identify: func(t timeline) (int, bool) { return t.item.Number, t.item.Closed },
	body:     func(t timeline) ([]byte, error) { return json.Marshal(t.transitions) },
}

func transition(s step, item *queue.Item) Transition {
	t := Transition{int(s.revision), s.Payload.EventName(), s.Actor, s.At, item.State, item.Reason, item.Detail, item.Candidate}
	switch e := s.Payload.(type) {
	case queue.ItemHeld:
		t.Detail = e.Reason
	case queue.CancellationRequested:
		t.Detail = e.Reason
	case queue.CheckWasOverridden:
		t.Detail = e.Check + ": " + e.Reason
	case queue.BreakGlassInvoked:
		t.Detail = e.Reason + " (" + queue.DescribeMissing(e.Missing) + ")"
	case queue.BreakGlassLapsed:
		t.Detail = e.Detail
	case queue.ItemPrioritized:
		t.Detail = strings.TrimSuffix(policy.Spell(e.Priority)+": "+e.Reason, ": ")
	}
	return t
}
