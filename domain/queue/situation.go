package queue

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/planner"
)

// outlook is the queue as the planner sees it, with the way back from its numbers.
type outlook struct {
	planner.Situation
	items map[planner.ID]*Item
}

func (i *Item) plannerID() planner.ID { return planner.ID(i.Number) }

// outlook costs the same for any length of line.
func (s State) outlook() outlook {
	o := outlook{
		Situation: planner.Situation{Rules: s.Policy.Rules(), Now: s.LastEventAt, Knowledge: s.Knowledge},
		items:     make(map[planner.ID]*Item, min(s.Line.Len(), planner.Horizon)),
	}
	for _, id := range s.Line.All() {
		if item := s.Item(id); item.Priority != Emergency || len(o.Line) >= planner.Horizon {
			break
		} else if first := s.firstToLand(item); first != nil {
			o.place(s, first, true)
		}
	}
	waiting := map[ItemID][]*Item{}
	var place func(*Item)
	place = func(item *Item) {
		if missing, placed := o.place(s, item, false); !placed {
			waiting[missing] = append(waiting[missing], item)
			return
		}
		for _, next := range waiting[item.ID] {
			place(next)
		}
	}
	for _, id := range s.Line.All() {
		if len(o.Line) >= planner.Horizon {
			break
		}
		place(s.Item(id))
	}
	for _, candidate := range s.Candidates {
		if candidate.Purpose != TargetTest {
			o.addRun(s, candidate)
		}
	}
	o.Beyond = s.Line.Len() - len(o.Line)
	return o
}

// place adds an item to the line, or names the one that it must wait for.
func (o *outlook) place(s State, item *Item, urgent bool) (missing ItemID, placed bool) {
	if o.items[item.plannerID()] != nil {
		return "", true
	}
	if s.isSeparated(item) {
		return "", false
	}
	change := planner.Change{ID: item.plannerID(), Risk: item.Risk, Urgent: urgent, Since: s.since(item), FailedBefore: item.Failures > 0}
	if item.goesAlone() {
		change.Risk = planner.HighRisk
	}
	for _, dependency := range item.Dependencies {
		parent := s.Item(dependency.Item)
		if parent == nil || o.items[parent.plannerID()] == nil {
			return dependency.Item, false
		}
		change.After = append(change.After, parent.plannerID())
	}
	o.Line, o.items[change.ID] = append(o.Line, change), item
	return "", true
}

func (o *outlook) addRun(s State, candidate *Candidate) {
	run := planner.Run{
		Number: candidate.Attempt, Changes: candidate.Changes, Own: candidate.own(), Purpose: candidate.Purpose,
		Started: candidate.began(s.LastEventAt), Passed: !candidate.holdsSlot(),
	}
	for i, step := range candidate.Remaining() {
		if o.items[run.Changes[i]] == nil {
			o.place(s, s.Item(step.Item), false)
		}
	}
	o.Runs = append(o.Runs, run)
}

func (o outlook) itemIDs(changes []planner.ID) []ItemID {
	ids := make([]ItemID, len(changes))
	for i, change := range changes {
		ids[i] = o.items[change].ID
	}
	return ids
}

// goesAlone is also true with an override, which must not waive a check for anybody else's change.
func (i *Item) goesAlone() bool { return i.Risk == planner.HighRisk || len(i.Overrides) > 0 }

// firstToLand follows an item's dependencies to one that has none, or returns nil if that is not in line.
func (s State) firstToLand(item *Item) *Item {
	for item != nil && item.State.IsInLine() {
		if len(item.Dependencies) == 0 {
			return item
		}
		item = s.Item(item.Dependencies[0].Item)
	}
	return nil
}

// isSeparated reports whether the item still waits for one that it could not be built on. An emergency is never built
// on another, and a wait that has since become a circle is over.
func (s State) isSeparated(item *Item) bool {
	if item.Behind == "" || item.Priority == Emergency && len(item.Dependencies) == 0 {
		return false
	}
	if ahead := s.Item(item.Behind); ahead == nil || !ahead.State.IsInLine() {
		return false
	}
	seen := map[ItemID]bool{}
	for pending := []ItemID{item.Behind}; len(pending) > 0; pending = pending[1:] {
		if pending[0] == item.ID {
			return false
		}
		if next := s.Item(pending[0]); next != nil && !seen[next.ID] {
			seen[next.ID] = true
			pending = append(pending, next.Behind)
			for _, dependency := range next.Dependencies {
				pending = append(pending, dependency.Item)
			}
		}
	}
	return true
}

// occupied counts the slots in use.
func (s State) occupied() (slots int) {
	for _, candidate := range s.Candidates {
		if candidate.holdsSlot() {
			slots++
		}
	}
	return slots + len(s.StaleRuns)
}

func (s State) findCandidate(matches func(*Candidate) bool) *Candidate {
	if i := slices.IndexFunc(s.Candidates, matches); i >= 0 {
		return s.Candidates[i]
	}
	return nil
}
