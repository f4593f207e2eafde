package planner

import "slices"

// mode plans for the changes that may have company. Emergencies and high risks go alone in every mode.
type mode interface {
	// next is asked only while a slot is free. With no run, it must propose one unless it would eject every change.
	next(Situation) (Proposal, bool)
	// review sees the whole line. It must not stop what next would propose again.
	review(Situation) Verdicts
	// landing may hold back a run that has passed, but only while another has not ended.
	landing(Situation) (Run, bool)
}

func (r Rules) mode() mode {
	if r.Mode == Adaptive {
		return adaptive{}
	}
	return train{}
}

// Next proposes a run for a free slot.
func Next(s Situation) (Proposal, bool) {
	if s.running() >= s.Slots {
		return Proposal{}, false
	}
	if urgent := s.urgent(); len(urgent) > 0 {
		for _, id := range urgent {
			if _, started := s.runOf([]ID{id}); !started {
				return Proposal{[]ID{id}, Hotfix, "an emergency takes a slot at once, directly on the target"}, true
			}
		}
		// Anything else would go stale when it lands.
		return Proposal{}, false
	}
	shared, risky, found := s.beforeHighRisk()
	if !found {
		return s.mode().next(shared)
	}
	if _, started := s.runOf([]ID{risky}); started {
		return Proposal{}, false
	}
	if proposal, due := s.mode().next(shared); due || len(s.Runs) > 0 {
		return proposal, due
	}
	return Proposal{[]ID{risky}, Train, "a change of high risk, or with a check overridden, has no company"}, true
}

// Review says which changes the failures have shown to be bad, and which runs to stop.
func Review(s Situation) Verdicts {
	verdicts := s.mode().review(s)
	urgent := s.urgent()
	if len(urgent) == 0 {
		return verdicts
	}
	isHotfix := func(run Run) bool { return len(run.Changes) == 1 && slices.Contains(urgent, run.Changes[0]) }
	verdicts.Stops = nil
	excess := s.running() - s.Slots
	for _, id := range urgent {
		if _, started := s.runOf([]ID{id}); !started {
			excess++
		}
	}
	for _, run := range slices.Backward(s.Runs) {
		if excess > 0 && !run.Passed && !isHotfix(run) {
			verdicts.Stops = append(verdicts.Stops, Stop{run.Number, "an emergency took its slot"})
			excess--
		}
	}
	return verdicts
}

// Landing chooses among the runs that have passed.
func Landing(s Situation) (Run, bool) {
	urgent := s.urgent()
	for _, id := range urgent {
		if run, started := s.runOf([]ID{id}); started && run.Passed {
			return run, true
		}
	}
	if len(urgent) > 0 {
		return Run{}, false
	}
	return s.mode().landing(s)
}

// urgent lists the urgent changes, but for those that only wait to be ejected.
func (s Situation) urgent() (urgent []ID) {
	for _, change := range s.Line {
		if change.Urgent && !s.isCondemned(change.ID) {
			urgent = append(urgent, change.ID)
		}
	}
	return urgent
}

func (s Situation) isCondemned(id ID) bool {
	return slices.ContainsFunc(s.Failures, func(f Failure) bool { return slices.Contains(f.Changes, id) }) &&
		slices.ContainsFunc(s.mode().review(s).Ejections, func(e Ejection) bool { return e.Change == id })
}

// beforeHighRisk cuts the line at the first change of high risk. What runs already carry goes on.
func (s Situation) beforeHighRisk() (shared Situation, risky ID, found bool) {
	if !slices.ContainsFunc(s.Line, func(change Change) bool { return change.Risk == HighRisk }) {
		return s, 0, false
	}
	carried, passedOver := s.carried(), map[ID]bool{}
	shared = s
	shared.Line, shared.Beyond = nil, 0
	for _, change := range s.Line {
		waits := slices.ContainsFunc(change.After, func(id ID) bool { return passedOver[id] })
		switch {
		case change.Risk != HighRisk && !waits && (!found || carried[change.ID]):
			shared.Line = append(shared.Line, change)
			continue
		case change.Risk == HighRisk && !found && len(change.After) == 0 && !s.isCondemned(change.ID):
			risky, found = change.ID, true
		}
		passedOver[change.ID] = true
	}
	// One that already runs keeps its turn, whatever has since moved ahead of it.
	for _, change := range s.Line {
		if change.Risk == HighRisk && carried[change.ID] {
			return shared, change.ID, true
		}
	}
	return shared, risky, found
}
