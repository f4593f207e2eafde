package storm

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/queue"
)

// checkOvertaking counts, for each item that awaits its first run, the later ones of higher priority that get theirs.
func (s *storm) checkOvertaking(steps []queue.Step) {
	var starting []*entry
	for _, step := range steps {
		if e := s.entries[step.Item]; !e.tried {
			e.tried, starting = true, append(starting, e)
		}
	}
	rank := func(e *entry) int { return slices.Index(queue.Priorities(), e.change.priority) }
	for _, later := range starting {
		if s.red || s.mayBeUrgent(later.change) {
			continue
		}
		for _, e := range s.line {
			if e.tried || e.change.parent != nil || !later.asked.After(e.entered) || rank(later) <= rank(e) || s.isLongerShot(e, later) {
				continue
			}
			if e.overtakers[later] = true; len(e.overtakers) > s.rules.maxOvertakes {
				s.breaks(withinOvertakes, "%s is overtaken %d times, now by %s", e, len(e.overtakers), later)
			}
		}
	}
}

// isLongerShot is true when the adaptive planner has a reason of its own to try the other first.
func (s *storm) isLongerShot(e, other *entry) bool {
	return s.rules.mode == planner.Adaptive && (e.ejected || other.change.isUnder("docs") && !e.change.isUnder("docs"))
}

// mostPassedOver bounds the landings of later changes that one in line may see.
const mostPassedOver = 20

// checkStarvation leaves out those who wait for a parent, and the landings that priority explains.
func (s *storm) checkStarvation(landing []queue.ItemID) {
	for _, e := range s.line {
		hasItsTurn := func(id queue.ItemID) bool {
			other := s.entries[id]
			return !other.asked.After(e.entered) || other.change.priority != queue.Normal || s.mayBeUrgent(other.change)
		}
		if e.change.parent != nil && !e.change.parent.latest.landed || slices.ContainsFunc(landing, hasItsTurn) {
			continue
		}
		if e.passedOver++; e.passedOver > mostPassedOver {
			s.breaks(noStarving, "%s has seen %d landings of later changes", e, e.passedOver)
		}
	}
}

// runsPerUpset is what one admission or fault may cost in each slot, and in one more for the search of a culprit.
const runsPerUpset = 2

// checkRuns holds at every run, so a loop is caught while it turns. On a red target runs are bounded by time instead.
func (s *storm) checkRuns(built *trial) {
	if built.bare && s.red && s.now.Sub(s.failedAt) < redTargetInterval/8 {
		s.breaks(boundedRuns, "the red target is tested again after %s", s.now.Sub(s.failedAt))
	}
	s.runsAllowed += (s.upsets - s.upsetsAllowedFor) * runsPerUpset * (s.rules.mostSlots() + 1)
	if s.upsetsAllowedFor = s.upsets; s.red {
		s.runsAllowed++
	}
	if s.runs++; s.runs > s.runsAllowed {
		s.breaks(boundedRuns, "%d runs for %d admissions and faults", s.runs, s.upsets)
	}
}

// checkProgress finds a stall when it begins, and not only if it lasts until the end.
func (s *storm) checkProgress() {
	if len(s.line) == 0 || !s.isUp() || s.busy || s.red || s.operation.State != queue.Active || s.rules.window.isOpen(s.now) {
		return
	}
	if !slices.ContainsFunc(s.open, func(t *trial) bool { return len(t.awaited) > 0 }) {
		s.breaks(neverIdle, "%v are in line, and nothing runs or lands", s.line)
	}
}

// checkEnd compares the target with what each author wanted.
func (s *storm) checkEnd() {
	for _, c := range s.changes {
		r, head := c.latest, s.git.head
		doomed := r.breaks != "" || head.has(c.conflictsWith) || head.has(c.clashesWith)
		switch {
		case r.landed && doomed:
			s.breaks(rightEnd, "%s is bad, and has landed", r)
		case r.landed || c.withdrawn || c.parent != nil && !c.parent.latest.landed:
		case !doomed:
			s.breaks(rightEnd, "%s is good, and has not landed", r)
		case !r.ejected:
			s.breaks(rightEnd, "%s is bad, and was never ejected", r)
		}
	}
	if len(s.line) > 0 || len(s.open) > 0 {
		s.breaks(ends, "%v are left in line, with %d candidates", s.line, len(s.open))
	}
}
