package queue

import (
	"iter"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/keyed"
)

// Priority chooses what is tested first, never what passes.
type Priority string

// The priorities.
const (
	Normal          Priority = "NORMAL"
	High            Priority = "HIGH"
	ReleaseCritical Priority = "RELEASE_CRITICAL"
	Emergency       Priority = "EMERGENCY"
)

// Priorities lists the priorities, lowest first.
func Priorities() []Priority { return []Priority{Normal, High, ReleaseCritical, Emergency} }

// rank orders the line. Each step of priority counts as having waited one head start longer, so an item that has
// waited long enough is overtaken by emergencies only, and nothing starves.
func (s State) rank(item *Item) string {
	since := item.QueuedAt.Add(-time.Duration(slices.Index(Priorities(), item.Priority)) * s.Policy.PriorityHeadStart.Std())
	class := "1"
	if item.Priority == Emergency {
		class = "0"
	}
	return class + keyed.Ordinal(max(since.UnixMicro(), 0)) + keyed.Ordinal(int64(item.Number))
}

// InOrder yields the items in line in the order in which they are expected to land: those that have a candidate,
// then the rest by rank, each after what it depends on.
func (s State) InOrder() iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		placed := map[ItemID]bool{}
		waitingFor := map[ItemID][]*Item{}
		var place func(*Item) bool
		place = func(item *Item) bool {
			for _, dependency := range item.Dependencies {
				if !placed[dependency.Item] && item.State == ItemWaiting {
					waitingFor[dependency.Item] = append(waitingFor[dependency.Item], item)
					return true
				}
			}
			placed[item.ID] = true
			return yield(item) && !slices.ContainsFunc(waitingFor[item.ID], func(next *Item) bool { return !place(next) })
		}
		for _, candidate := range s.Candidates {
			for _, step := range candidate.Steps {
				if !placed[step.Item] && !place(s.Item(step.Item)) {
					return
				}
			}
		}
		for _, id := range s.Line.All() {
			if !placed[id] && !place(s.Item(id)) {
				return
			}
		}
	}
}

// Positions numbers the items in line from 1.
func (s State) Positions() map[ItemID]int {
	positions := make(map[ItemID]int, s.Line.Len())
	for item := range s.InOrder() {
		positions[item.ID] = len(positions) + 1
	}
	return positions
}
