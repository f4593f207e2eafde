package planner

import (
	"fmt"
	"slices"
)

// train is the modes with fixed rules: one line of runs, each on the one before, and each needing its own green.
// They differ only in how long it may be, and in which changes may share a run.
type train struct{}

// coupled returns the runs that stand one on another from the target, front first.
func (train) coupled(s Situation) (runs []Run, carried []ID) {
	for {
		i := slices.IndexFunc(s.Runs, func(run Run) bool {
			return len(run.Changes)-run.Own == len(carried) && startsWith(run.Changes, carried)
		})
		if i < 0 {
			return runs, carried
		}
		runs, carried = append(runs, s.Runs[i]), s.Runs[i].Changes
	}
}

func (t train) next(s Situation) (Proposal, bool) {
	runs, carried := t.coupled(s)
	doomed := slices.ContainsFunc(s.Failures, func(f Failure) bool { return f.Own > 1 && containsAll(carried, f.Changes) })
	if len(runs) >= s.Depth || len(carried) >= MaxCarried || doomed {
		return Proposal{}, false
	}
	proposal, found := t.nextGroup(s, carried)
	proposal.Changes = slices.Concat(carried, proposal.Changes)
	return proposal, found
}

// nextGroup chooses the changes to add behind those carried.
func (t train) nextGroup(s Situation, carried []ID) (Proposal, bool) {
	ready := t.ready(s, carried)
	if len(ready) == 0 {
		return Proposal{}, false
	}
	first := ready[0]
	if suspects, splits := s.suspectedWith(first.ID, ready); len(suspects) > 0 {
		return s.narrow(suspects[:min(len(suspects), MaxCarried-len(carried))], splits), true
	}
	group := []ID{first.ID}
	for _, change := range ready[1:] {
		suspects, _ := s.suspectedWith(change.ID, ready)
		if !s.batches(first) || !s.batches(change) || len(suspects) > 0 || len(group) >= min(s.BatchSize, MaxCarried-len(carried)) {
			break
		}
		group = append(group, change.ID)
	}
	switch {
	case len(group) > 1 && s.Mode == Hybrid:
		return Proposal{group, Batch, fmt.Sprintf("these %d are next in line, and of low risk", len(group))}, true
	case len(group) > 1:
		return Proposal{group, Batch, fmt.Sprintf("these %d are next in line, and a batch takes up to %d", len(group), s.BatchSize)}, true
	case len(carried) > 0:
		return Proposal{group, Train, "it is next in line"}, true
	}
	return Proposal{group, Train, "it is first in line"}, true
}

func (r Rules) batches(change Change) bool {
	return r.Mode == Batched || r.Mode == Hybrid && change.Risk == LowRisk
}

// ready lists, in order, the changes that could follow those carried. The line goes on without those whose fate only
// waits for the runs that they failed on.
func (t train) ready(s Situation, carried []ID) (ready []Change) {
	placed, accused := map[ID]bool{}, map[ID]bool{}
	for _, id := range carried {
		placed[id] = true
	}
	for _, failure := range s.Failures {
		if startsWith(carried, failure.beneath()) {
			for _, ejection := range t.accuse(s, failure) {
				accused[ejection.Change] = true
			}
		}
	}
	for _, change := range s.Line {
		if !placed[change.ID] && !accused[change.ID] && !slices.ContainsFunc(change.After, func(id ID) bool { return !placed[id] }) {
			ready, placed[change.ID] = append(ready, change), true
		}
	}
	return ready
}

// suspectedWith returns the ready changes of the smallest failed batch that has the change, from it on, and the most
// runs that have gone into splitting any that has it.
func (s Situation) suspectedWith(id ID, ready []Change) (suspects []ID, splits int) {
	var smallest []ID
	for _, failure := range s.Failures {
		if own := failure.own(); failure.Own > 1 && slices.Contains(own, id) {
			if splits = max(splits, failure.Splits); smallest == nil || len(own) <= len(smallest) {
				smallest = own
			}
		}
	}
	if smallest == nil {
		return nil, 0
	}
	for _, change := range ready[slices.IndexFunc(ready, func(change Change) bool { return change.ID == id }):] {
		if !slices.Contains(smallest, change.ID) {
			break
		}
		suspects = append(suspects, change.ID)
	}
	return suspects, splits
}

func (r Rules) narrow(suspects []ID, splits int) Proposal {
	switch {
	case len(suspects) == 1:
		return Proposal{suspects, Probe, "it is the last suspect of a batch that failed"}
	case r.Recovery == OneByOne:
		return Proposal{suspects[:1], Probe, "its batch failed, and policy has those tested one by one"}
	case splits >= r.SplitRuns:
		return Proposal{suspects[:1], Probe, "splitting its batch has taken all the runs that policy allows, so the rest go one by one"}
	}
	return Proposal{suspects[:len(suspects)/2], Probe, fmt.Sprintf("a batch failed, and this is the first half of its %d suspects", len(suspects))}
}

// accuse says whom a failure ejects, once all that it was built on is known to be good.
func (train) accuse(s Situation, failure Failure) (ejections []Ejection) {
	for _, id := range failure.own() {
		ejection := Ejection{Change: id, Failure: failure.Run}
		switch {
		case failure.Own == 1:
		case s.Recovery == Manual:
			ejection.Undecided, ejection.Why = true, fmt.Sprintf("it was in a batch of %d, and policy leaves a failed batch to a person", failure.Own)
		case s.Recovery == RemoveKnownBad && slices.ContainsFunc(s.Line, func(c Change) bool { return c.ID == id && c.FailedBefore }):
			ejection.Why = fmt.Sprintf("it was in a batch of %d, and is known to have failed before", failure.Own)
		default:
			continue
		}
		ejections = append(ejections, ejection)
	}
	return ejections
}

func (t train) review(s Situation) (verdicts Verdicts) {
	runs, _ := t.coupled(s)
	for _, run := range s.Runs {
		if !slices.ContainsFunc(runs, func(kept Run) bool { return kept.Number == run.Number }) {
			verdicts.Stops = append(verdicts.Stops, Stop{run.Number, "the candidate that it was built on has ended"})
		}
	}
	green, _ := t.landing(s)
	for _, failure := range s.Failures {
		// A change that is being tried again is judged by that attempt.
		_, retried := s.runOf(failure.Changes)
		if !retried && startsWith(green.Changes, failure.beneath()) {
			verdicts.Ejections = append(verdicts.Ejections, t.accuse(s, failure)...)
		}
	}
	return verdicts
}

func (t train) landing(s Situation) (furthest Run, found bool) {
	runs, _ := t.coupled(s)
	for _, run := range runs {
		if !run.Passed {
			break
		}
		furthest, found = run, true
	}
	return furthest, found
}
