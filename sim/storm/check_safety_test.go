package storm

import (
	"cmp"
	"slices"

	"github.com/interlock-mq/interlock/domain/queue"
)

// checkLanding goes by git and by CI's own record.
func (s *storm) checkLanding(pushed *commit) {
	if !pushed.descendsFrom(s.git.head) {
		s.breaks(exact, "%s does not descend from the target's head", pushed.id.Short())
	}
	brought := pushed.above(s.git.head)
	for _, check := range s.submitted.required(brought) {
		if !slices.ContainsFunc(s.results[pushed], func(r result) bool { return r.check == check && r.status == queue.CheckPassed }) {
			s.breaks(exact, "%s landed with %v, and never passed %s", pushed.id.Short(), brought, check)
		}
	}
}

// checkIntent judges a landing at its point of no return, by what people had asked for until then.
func (s *storm) checkIntent(intent queue.Intent) {
	pushed := s.git.commits[intent.Commit]
	brought := pushed.above(s.git.commits[intent.Expected])
	for i, r := range brought {
		c := r.change
		parentIsFirst := c.parent == nil || s.git.head.has(c.parent) || slices.ContainsFunc(brought[:i], func(r *revision) bool { return r.change == c.parent })
		if r != c.latest || r != c.queued || c.withdrawn || c.held || !parentIsFirst {
			s.breaks(wanted, "%s is being landed: latest %t, withdrawn %t, held %t, after its parent %t", r, r == c.latest, c.withdrawn, c.held, parentIsFirst)
		}
	}
	isHotfix := len(brought) == 1 && brought[0].change.priority == queue.Emergency
	if s.operation.State != queue.Active && (!isHotfix || !s.operation.AllowHotfixes) {
		s.breaks(stopsHold, "%v is being landed while the queue is %s", brought, s.operation.State)
	}
	if w := s.rules.window; w.isOpen(s.now) && (!isHotfix || !w.allowHotfixes) {
		s.breaks(stopsHold, "%v is being landed in a freeze window", brought)
	}
}

// checkLimits judges each new candidate. Nothing else can take up room, and a lower limit stops no run.
func (s *storm) checkLimits(built *trial, base *commit) {
	running, depth, beneath := 1, 1, base
	for _, t := range s.open {
		if len(t.awaited) > 0 {
			running++
		}
		if !t.bare && t.commit != built.commit && built.commit.descendsFrom(t.commit) {
			if depth++; t.commit.descendsFrom(beneath) {
				beneath = t.commit
			}
		}
	}
	carried, added := built.commit.above(base), built.commit.above(beneath)
	isHotfix := len(carried) == 1 && s.mayBeUrgent(carried[0].change)
	switch {
	case running > s.rules.mostSlots():
		s.breaks(withinSlots, "%d runs in %d slots", running, s.rules.mostSlots())
	case len(s.open) >= s.rules.candidates && !isHotfix && !built.bare:
		s.breaks(withinCandidates, "%d candidates, where %d are allowed", len(s.open)+1, s.rules.candidates)
	case depth > s.rules.depth:
		s.breaks(withinDepth, "%v stands %d deep, where %d is allowed", carried, depth, s.rules.depth)
	// What may be the fix of a red target is tried with all that it waits for, which could not pass first.
	case len(added) > s.rules.largestBatch() && !s.red:
		s.breaks(withinBatch, "%v is a batch, where %d are allowed", added, s.rules.largestBatch())
	case len(carried) > 1 && slices.ContainsFunc(carried, func(r *revision) bool { return r.change.isUnder("migrations") }):
		s.breaks(riskAlone, "%v are tested together", carried)
	}
}

// mayBeUrgent is true for an emergency, and for a change that one waits for.
func (s *storm) mayBeUrgent(c *change) bool {
	return c.priority == queue.Emergency || slices.ContainsFunc(c.children, s.mayBeUrgent)
}

// checkWaiting lets in an emergency, and whatever may be the fix of a red target.
func (s *storm) checkWaiting() {
	for _, e := range s.joined {
		if min(e.lineLength, len(s.line)) > s.rules.waiting && e.change.priority != queue.Emergency && !s.red && slices.Contains(s.line, e) {
			s.breaks(withinWaiting, "%s joined a line that now has %d, where %d are allowed", e, len(s.line), s.rules.waiting)
		}
	}
}

// checkEjection asks CI's record why the run failed for which a good change is ejected.
func (s *storm) checkEjection(e *entry, failed *trial, reason queue.Reason) {
	if reason == queue.Conflict {
		if !s.git.head.has(e.change.conflictsWith) {
			s.breaks(justEjections, "%s is blocked for a conflict, and the target has nothing that it conflicts with", e)
		}
		return
	}
	results := slices.Clone(s.results[failed.commit])
	slices.Reverse(results)
	switch {
	case !slices.Contains(failed.commit.above(nil), e.revision):
		s.breaks(justEjections, "%s is ejected for a run that it was not in", e)
	case e.breaks != "" || failed.commit.has(e.change.clashesWith):
	case slices.ContainsFunc(results, func(r result) bool { return r.flake }):
	// Policy asks for these two, whoever is to blame.
	case reason == queue.BatchFailed && s.rules.recovery == "manual":
	case e.ejected && s.rules.recovery == "remove-known-bad":
	case !slices.ContainsFunc(results, func(r result) bool { return s.excuses(r, e.change, failed) }):
		s.breaks(justEjections, "%s is good, and is ejected for %s, whose results were %+v", e, failed.commit.id.Short(), results)
	}
}

// excuses a spell's first victim, who fails before there is a second to compare with. And once the check has been able
// to pass, only the bare target could still tell the spell from flakes.
func (s *storm) excuses(r result, victim *change, run *trial) bool {
	if r.spell == nil || r.at.Before(s.failedAt) {
		return false
	}
	r.spell.firstRun = cmp.Or(r.spell.firstRun, run.commit)
	return r.spell.passable || r.spell.firstRun.has(victim)
}

func (s *storm) checkRestored(lost, restored queue.State) {
	plans := func(state queue.State) string {
		plan, due := state.NextBuild()
		landing, _, _ := state.NextLanding()
		return string(mustJSON([]any{plan, due, landing, state}))
	}
	if plans(lost) != plans(restored) {
		s.breaks(repeatable, "the restored state, or its plan, differs from the one that was lost")
	}
}
