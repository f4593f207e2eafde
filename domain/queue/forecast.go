package queue

import (
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
)

// Prospect is what to expect of an item in line.
type Prospect struct {
	// Position counts from 1.
	Position int
	// Suspicion is the chance, from 0 to 1, that it is bad. It is 0 for an item that is in no unexplained failure.
	Suspicion float64
	// LandsAt is zero when nothing has been timed yet, or landing waits for a person or for a red target.
	LandsAt time.Time
}

// Forecast has the prospects of a line. Each is worked out when it is asked for.
type Forecast struct {
	state     *State
	positions map[ItemID]int
	// planned are the items within the planner's horizon, and plannedAt their positions in order.
	planned   map[ItemID]planner.Outlook
	plannedAt []int
	// Each of the others waits one pace more than the one before it, and the first than the longest planned wait.
	longest, pace time.Duration
}

// Forecast looks ahead for the items in line.
func (s State) Forecast() Forecast {
	o := s.outlook()
	prospects := planner.Forecast(o.Situation)
	f := Forecast{state: &s, positions: s.Positions(), planned: make(map[ItemID]planner.Outlook, len(o.Line)), pace: prospects.Pace}
	for i, change := range o.Line {
		id := o.items[change.ID].ID
		f.planned[id], f.longest = prospects.Line[i], max(f.longest, prospects.Line[i].Wait)
		if position, inLine := f.positions[id]; inLine {
			f.plannedAt = append(f.plannedAt, position)
		}
	}
	slices.Sort(f.plannedAt)
	return f
}

// Of returns an item's prospect, which is zero unless it is in line.
func (f Forecast) Of(id ItemID) Prospect {
	position, inLine := f.positions[id]
	if !inLine {
		return Prospect{}
	}
	outlook, planned := f.planned[id]
	if !planned && f.longest > 0 {
		plannedAhead, _ := slices.BinarySearch(f.plannedAt, position)
		outlook.Wait = f.longest + time.Duration(position-plannedAhead)*f.pace
	}
	return Prospect{position, outlook.Suspicion, f.state.landingTime(f.state.Item(id), outlook.Wait)}
}

func (s State) landingTime(item *Item, wait time.Duration) time.Time {
	hotfix := item.Priority == Emergency
	if s.isSubmitting(item.ID) {
		return s.LastEventAt
	}
	if wait == 0 || s.isRed() || !s.movesTarget() && (!hotfix || !s.Operation.AllowHotfixes) {
		return time.Time{}
	}
	at := s.LastEventAt.Add(wait)
	// Windows may follow one another, but not for ever.
	for range 10 {
		open, _ := s.Policy.FreezeAt(at)
		if open == nil || hotfix && open.AllowHotfixes {
			return at
		}
		at = open.Until
	}
	return time.Time{}
}

// SeparatedBehind returns the item in line that keeps a waiting one out of candidates, or nil.
func (s State) SeparatedBehind(id ItemID) *Item {
	if item := s.Item(id); item != nil && item.State.IsInLine() && s.isSeparated(item) {
		return s.Item(item.Behind)
	}
	return nil
}
