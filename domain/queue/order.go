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

// since is from when an item counts as waiting. Each step of priority is worth one head start, so an item that has
// waited long enough, or been overtaken often enough, is passed by emergencies only, and nothing starves.
func (s State) since(item *Item) time.Time {
	if item.Priority == Emergency {
		return item.QueuedAt
	}
	since := item.QueuedAt.Add(-time.Duration(slices.Index(Priorities(), item.Priority)) * s.Policy.PriorityHeadStart.Std())
	if since.Before(item.NotAheadOf) {
		return item.NotAheadOf
	}
	return since
}

// giveHeadStart keeps an item behind all who were already waiting max_overtakes head starts ago.
func (f *folding) giveHeadStart(item *Item) {
	if item.NotAheadOf = (time.Time{}); item.Priority != High && item.Priority != ReleaseCritical {
		return
	}
	recent := f.Overtakings[max(len(f.Overtakings)-f.Policy.MaxOvertakes, 0):]
	if len(recent) == f.Policy.MaxOvertakes {
		if item.NotAheadOf, recent = recent[0], recent[1:]; item.NotAheadOf.After(item.QueuedAt) {
			item.NotAheadOf = item.QueuedAt
		}
	}
	f.Overtakings = append(slices.Clip(recent), f.At)
}

// rank orders the line.
func (s State) rank(item *Item) string {
	class := "1"
	if item.Priority == Emergency {
		class = "0"
	}
	return class + keyed.Ordinal(max(s.since(item).UnixMicro(), 0)) + keyed.Ordinal(int64(item.Number))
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
		for candidate := range s.byUrgency() {
			for _, step := range candidate.Remaining() {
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
