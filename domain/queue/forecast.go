package queue

import (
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

// Prospects forecasts every item in line.
func (s State) Prospects() map[ItemID]Prospect {
	o := s.outlook()
	forecast := planner.Forecast(o.Situation)
	outlooks, longest := make(map[ItemID]planner.Outlook, len(o.Line)), time.Duration(0)
	for i, change := range o.Line {
		outlooks[o.items[change.ID].ID], longest = forecast.Line[i], max(longest, forecast.Line[i].Wait)
	}
	prospects := make(map[ItemID]Prospect, s.Line.Len())
	for item := range s.InOrder() {
		outlook, planned := outlooks[item.ID]
		if !planned && longest > 0 {
			longest += forecast.Pace
			outlook.Wait = longest
		}
		prospects[item.ID] = Prospect{len(prospects) + 1, outlook.Suspicion, s.landingTime(item, outlook.Wait)}
	}
	return prospects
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
