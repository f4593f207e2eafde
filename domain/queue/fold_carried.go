package queue

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/planner"
)

// progress orders the states that a candidate can give an item, least advanced first.
var progress = []ItemState{ItemWaiting, ItemPreparing, ItemSpeculating, ItemValidating, ItemReady, ItemSubmitting, ItemSubmitted}

// stateGiven is the state that a candidate gives the item of its remaining step i.
func (s State) stateGiven(c *Candidate, i int) ItemState {
	beneath := len(c.Changes) - c.own()
	switch {
	case c.State == CandidateSubmitting && s.Submission != nil && s.Submission.State == SubmissionSubmitted:
		return ItemSubmitted
	case c.State == CandidateSubmitting:
		return ItemSubmitting
	case c.State == CandidatePreparing:
		return ItemPreparing
	case c.State == CandidatePassed && (i >= beneath || s.Policy.Mode == planner.Adaptive):
		return ItemReady
	case beneath > 0:
		return ItemSpeculating
	}
	return ItemValidating
}

// restateCarried gives each item of steps the state that its most advanced candidate gives it, and of two such the
// shorter. One that no candidate carries waits again, for the reason why.
func (f *folding) restateCarried(steps []Step, changes []planner.ID, why Why) {
	type standing struct {
		rank      int
		candidate *Candidate
	}
	best := make(map[planner.ID]standing, len(changes))
	for _, id := range changes {
		best[id] = standing{}
	}
	for _, candidate := range f.Candidates {
		for i, id := range candidate.Changes {
			known, wanted := best[id]
			if !wanted {
				continue
			}
			rank := slices.Index(progress, f.stateGiven(candidate, i))
			if rank > known.rank || rank == known.rank && len(candidate.Changes) < len(known.candidate.Changes) {
				best[id] = standing{rank, candidate}
			}
		}
	}
	for i, step := range steps {
		switch item, now := f.Item(step.Item), best[changes[i]]; {
		case now.candidate == nil:
			f.changeItem(item.ID, func(item *Item) { item.become(ItemWaiting, why) })
		case item.State != progress[now.rank] || item.Candidate != now.candidate.ID:
			f.changeItem(item.ID, func(item *Item) {
				item.become(progress[now.rank], Why{})
				item.Candidate, item.Behind = now.candidate.ID, ""
			})
		}
	}
}

// restateAllCarried is for when every candidate's standing may have changed.
func (f *folding) restateAllCarried() {
	steps, changes := carriedBy(f.Candidates)
	f.restateCarried(steps, changes, Why{})
}

// carriedBy lists each item of candidates once.
func carriedBy(candidates []*Candidate) (steps []Step, changes []planner.ID) {
	seen := map[planner.ID]bool{}
	for _, candidate := range candidates {
		for i, id := range candidate.Changes {
			if !seen[id] {
				steps, changes, seen[id] = append(steps, candidate.Remaining()[i]), append(changes, id), true
			}
		}
	}
	return steps, changes
}

// advanceCandidates notes that the target now has the first steps of every candidate that is still current.
func (f *folding) advanceCandidates(landed *Candidate) {
	f.Candidates = slices.Clone(f.Candidates)
	for i, candidate := range f.Candidates {
		if candidate.Purpose != TargetTest {
			advanced := *candidate
			advanced.Landed, advanced.Changes = candidate.Landed+len(landed.Changes), candidate.Changes[len(landed.Changes):]
			f.Candidates[i], f.Touched.Candidates = &advanced, append(f.Touched.Candidates, &advanced)
		}
	}
	f.restateAllCarried()
	f.learn(f.Knowledge.Landed(landed.Changes))
	if landed.Purpose == planner.Hotfix {
		// What failed before may have failed of what it mends.
		f.learn(f.Knowledge.Forgotten())
	}
}
