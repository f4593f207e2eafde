package queue_test

import (
	"encoding/json"
	"maps"
	"reflect"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/queue"
)

func encode(t failer, value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("encode %T: %v", value, err)
	}
	return string(encoded)
}

func checkSnapshotDecidesAlike(t failer, snapshot string, stamp event.Stamp, command queue.Command, want []event.Payload) {
	var restored queue.State
	if err := json.Unmarshal([]byte(snapshot), &restored); err != nil {
		t.Fatalf("restore a snapshot: %v", err)
	}
	if got, err := queue.Decide(restored, stamp, command); err != nil || encode(t, got) != encode(t, want) {
		t.Fatalf("from a snapshot, %T gives %v, %v; want %v", command, got, err, want)
	}
}

// checkReplay folds the log as it would be read from storage.
func checkReplay(t failer, log []event.Event, want queue.State) {
	var got queue.State
	for _, e := range log {
		stored := encode(t, e.Payload)
		decoded, err := queue.Events.Decode(e.Payload.EventName(), event.SchemaVersion, []byte(stored))
		if err != nil || reflect.TypeOf(decoded) != reflect.TypeOf(e.Payload) || encode(t, decoded) != stored {
			t.Fatalf("%s reads back as %#v, %v", stored, decoded, err)
		}
		got = queue.Fold(got, event.Event{Stamp: e.Stamp, Payload: decoded})
	}
	gotPlan, _ := got.NextBuild()
	wantPlan, _ := want.NextBuild()
	if encode(t, got) != encode(t, want) || !reflect.DeepEqual(gotPlan, wantPlan) {
		t.Fatalf("the same log gives another state or plan:\n%s\n%s", encode(t, got), encode(t, want))
	}
}

func checkIndexes(t failer, s queue.State) {
	checkIndex(t, s, "Line", s.Line, func(item *queue.Item) bool { return item.State.IsInLine() })
	checkIndex(t, s, "SetAside", s.SetAside, func(item *queue.Item) bool {
		return item.State.IsSetAside() && item.Reason != queue.ManualHold && item.Reason != queue.DependencyBlocked && item.Reason != queue.QueueFull &&
			item.Reason != queue.NotReady
	})
	checkIndex(t, s, "Deferred", s.Deferred, func(item *queue.Item) bool { return item.Reason == queue.QueueFull })
	checkIndex(t, s, "Dependents", s.Dependents, func(item *queue.Item) bool {
		return len(item.Dependencies) > 0 || item.State == queue.ItemBlocked && item.Reason == queue.DependencyBlocked
	})
	checkIndex(t, s, "ByChange", s.ByChange, func(item *queue.Item) bool {
		for _, other := range s.Items.All() {
			if other.Change.Name == item.Change.Name && other.Number > item.Number {
				return false
			}
		}
		return true
	})
	if slots := s.Summary().SlotsInUse; slots > max(s.Policy.Slots, 4) {
		t.Fatalf("%d slots are in use", slots)
	}
	forecast := s.Forecast()
	if placed := len(s.Positions()); placed != s.Line.Len() {
		t.Fatalf("%d of the %d items in line have a position", placed, s.Line.Len())
	}
	for id, item := range s.Items.All() {
		if carried := item.State.IsInLine() && item.State != queue.ItemWaiting; carried && s.Candidate(item.Candidate) == nil {
			t.Fatalf("%s is %s without a candidate", id, item.State)
		}
		if waitsFor(s, item, id, s.Items.Len()) {
			t.Fatalf("%s waits for itself", id)
		}
		if s.Explain(item, forecast.Of(id), 0).Summary == "" {
			t.Fatalf("%s has no explanation", id)
		}
	}
}

func waitsFor(s queue.State, item *queue.Item, id queue.ItemID, depth int) bool {
	for _, dependency := range item.Dependencies {
		if next := s.Item(dependency.Item); next != nil && (next.ID == id || depth > 0 && waitsFor(s, next, id, depth-1)) {
			return true
		}
	}
	return false
}

func checkIndex(t failer, s queue.State, name string, index keyed.Map[string, queue.ItemID], belongs func(*queue.Item) bool) {
	got, want := map[queue.ItemID]int{}, map[queue.ItemID]int{}
	for _, id := range index.All() {
		got[id]++
	}
	for id, item := range s.Items.All() {
		if belongs(item) {
			want[id]++
		}
	}
	if !maps.Equal(got, want) {
		t.Fatalf("%s holds %v, want %v", name, got, want)
	}
}
