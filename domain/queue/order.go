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
		for id := range s.order() {
			if !yield(s.Item(id)) {
				return
			}
		}
	}
}

// order is InOrder for ids. It looks only at the items that may be out of rank, so a long line is quick to count.
func (s State) order() iter.Seq[ItemID] {
	return func(yield func(ItemID) bool) {
		// placed has an entry only for an item that is carried or depended on.
		needs, placed, waitingFor := map[ItemID][]Dependency{}, map[ItemID]bool{}, map[ItemID][]ItemID{}
		for _, id := range s.Dependents.All() {
			if item := s.Item(id); item.State == ItemWaiting {
				needs[id] = item.Dependencies
			}
			for _, dependency := range needs[id] {
				placed[dependency.Item] = false
			}
		}
		var place func(ItemID) bool
		place = func(id ItemID) bool {
			for _, dependency := range needs[id] {
				if !placed[dependency.Item] {
					waitingFor[dependency.Item] = append(waitingFor[dependency.Item], id)
					return true
				}
			}
			if _, matters := placed[id]; matters {
				placed[id] = true
			}
			return yield(id) && !slices.ContainsFunc(waitingFor[id], func(next ItemID) bool { return !place(next) })
		}
		for candidate := range s.byUrgency() {
			for _, step := range candidate.Remaining() {
				if placed[step.Item] {
					continue
				}
				if placed[step.Item] = false; !place(step.Item) {
					return
				}
			}
		}
		for _, id := range s.Line.All() {
			if !placed[id] && !place(id) {
				return
			}
		}
	}
}

// Positions numbers the items in line from 1.
func (s State) Positions() map[ItemID]int {
	positions := make(map[ItemID]int, s.Line.Len())
	for id := range s.order() {
		positions[id] = len(positions) + 1
	}
	return positions
}
