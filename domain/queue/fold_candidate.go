package queue

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// takeCandidate removes a current candidate from the state, and returns a copy to edit with the place it had.
func (f *folding) takeCandidate(id CandidateID) (*Candidate, int) {
	i := slices.IndexFunc(f.Candidates, func(c *Candidate) bool { return c.ID == id })
	if i < 0 {
		panic(fmt.Sprintf("candidate %s is not current", id))
	}
	candidate := *f.Candidates[i]
	candidate.Evidence = slices.Clone(candidate.Evidence)
	f.Candidates = slices.Delete(slices.Clone(f.Candidates), i, i+1)
	return &candidate, i
}

func (f *folding) changeCandidate(id CandidateID, edit func(*Candidate)) {
	candidate, place := f.takeCandidate(id)
	edit(candidate)
	f.putCandidate(candidate, place)
}

// putCandidate stores a current candidate, and derives its state and its items' from what is known of it.
func (f *folding) putCandidate(candidate *Candidate, place int) {
	var itemState ItemState
	switch submission := f.Submission; {
	case submission != nil && submission.Candidate == candidate.ID:
		candidate.State, itemState = CandidateSubmitting, ItemSubmitting
		if submission.State == SubmissionSubmitted {
			itemState = ItemSubmitted
		}
	case candidate.PublishedAt.IsZero():
		candidate.State, itemState = CandidatePreparing, ItemPreparing
	case candidate.Mergeability() == Mergeable:
		candidate.State, itemState = CandidatePassed, ItemReady
	default:
		candidate.State, itemState = CandidateValidating, ItemValidating
	}
	f.Candidates = slices.Insert(slices.Clip(f.Candidates), place, candidate)
	f.Touched.Candidates = append(f.Touched.Candidates, candidate)
	for _, step := range candidate.Steps {
		if f.Item(step.Item).State != itemState {
			f.changeItem(step.Item, func(item *Item) {
				item.become(itemState, Why{})
				item.Candidate = candidate.ID
			})
		}
	}
}

// finishCandidate ends a candidate. It leaves its items' states to the caller.
func (f *folding) finishCandidate(id CandidateID, ending CandidateState, why Why) *Candidate {
	candidate, _ := f.takeCandidate(id)
	candidate.State, candidate.Why, candidate.FinishedAt, candidate.Uncertain = ending, why, f.At, false
	f.Touched.Candidates = append(f.Touched.Candidates, candidate)

	offer, _ := f.Offers.Get(candidate.Commit)
	offer.Ending = ending
	for i := range candidate.Evidence {
		if evidence := &candidate.Evidence[i]; evidence.Status.IsOpen() {
			evidence.cancelIfOpen(f.At)
		} else if evidence.Definition.External {
			offer.Reported = append(slices.Clip(offer.Reported), Proof{Check: evidence.Check, Status: evidence.Status, Producer: evidence.Producer})
		}
	}
	f.Offers = f.Offers.With(candidate.Commit, offer, offersRemembered)

	leftover := Leftover{Attempt: candidate.Attempt, Refs: []string{repo.BranchRef(candidate.Branch)}, Since: f.At}
	if candidate.Permit != "" && ending != CandidateLanded {
		leftover.Refs = append(leftover.Refs, candidate.Permit)
	}
	f.Leftovers = f.Leftovers.With(keyed.Ordinal(int64(candidate.Attempt)), leftover)
	return candidate
}

func (e CandidateBuilt) fold(f *folding) {
	f.AttemptCount = e.Attempt
	candidate := &Candidate{Blueprint: e.Blueprint, Permit: e.Permit, BuiltAt: f.At, Evidence: []Evidence{}}
	for _, name := range e.Checks {
		check := f.Policy.Checks[slices.IndexFunc(f.Policy.Checks, func(c policy.Check) bool { return c.Name == name })]
		candidate.Evidence = append(candidate.Evidence, Evidence{Run: Run{Candidate: e.ID, Attempt: e.Attempt, Check: name}, Definition: check, Status: CheckPending})
	}
	earlier, _ := f.Offers.Get(e.Commit)
	f.Offers = f.Offers.With(e.Commit, Offer{Attempts: earlier.Attempts + 1, Attempt: e.Attempt}, offersRemembered)
	f.putCandidate(candidate, len(f.Candidates))
}

func (e CandidatePublished) fold(f *folding) {
	f.changeCandidate(e.Candidate, func(c *Candidate) {
		c.Published, c.Permit, c.PublishedAt = true, e.Permit, cmp.Or(c.PublishedAt, f.At)
	})
}

func (e CandidateRejected) fold(f *folding) {
	ending := CandidateInconclusive
	if e.Reason == RequiredCheckFailed {
		ending = CandidateFailed
	}
	f.finishCandidate(e.Candidate, ending, e.Why)
}

func (e CandidatesInvalidated) fold(f *folding) {
	for _, id := range e.Candidates {
		for _, step := range f.finishCandidate(id, CandidateStale, e.Why).Steps {
			f.changeItem(step.Item, func(item *Item) { item.become(ItemWaiting, e.Why) })
		}
	}
}

func (e BranchesRemoved) fold(f *folding) {
	for _, attempt := range e.Attempts {
		f.Leftovers = f.Leftovers.Without(keyed.Ordinal(int64(attempt)))
	}
}

func (f *folding) changeEvidence(run Run, edit func(*Evidence)) {
	if run.PostMerge != "" {
		f.changeValidation(run.Attempt, func(v *Validation) {
			edit(&v.Evidence[slices.IndexFunc(v.Evidence, func(e Evidence) bool { return e.Check == run.Check })])
		})
		return
	}
	f.changeCandidate(run.Candidate, func(c *Candidate) { edit(&c.Evidence[c.evidenceIndex(run.Check)]) })
}

func (e CheckStarted) fold(f *folding) {
	f.changeEvidence(e.Run, func(evidence *Evidence) {
		// A rerun of a finished check gets the whole time limit, but not so often that it could hold the queue.
		if !evidence.Status.IsOpen() && evidence.Reruns < maxTimedReruns {
			evidence.StartedAt = time.Time{}
			evidence.Reruns++
		}
		evidence.StartedAt, evidence.FinishedAt = cmp.Or(evidence.StartedAt, f.At), time.Time{}
		evidence.Status, evidence.Producer, evidence.Detail, evidence.URL = CheckRunning, e.Producer, "", cmp.Or(e.URL, evidence.URL)
		if e.Lease != "" {
			evidence.Lease = e.Lease
			evidence.Deliveries++
		}
		if e.Job != "" {
			evidence.OpenJobs = append(slices.Clip(evidence.OpenJobs), e.Job)
		}
	})
}

func (e CheckFinished) fold(f *folding) {
	f.changeEvidence(e.Run, func(evidence *Evidence) {
		evidence.OpenJobs = slices.DeleteFunc(slices.Clone(evidence.OpenJobs), func(job string) bool { return job == e.Job })
		if len(evidence.OpenJobs) > 0 && accepts(evidence.Definition, e.Status) {
			return
		}
		evidence.Status, evidence.Detail, evidence.OpenJobs, evidence.FinishedAt = e.Status, e.Detail, nil, f.At
		evidence.Producer, evidence.URL = cmp.Or(e.Producer, evidence.Producer), cmp.Or(e.URL, evidence.URL)
	})
}

func (e CheckAbandoned) fold(f *folding) {
	f.changeEvidence(e.Run, func(evidence *Evidence) {
		evidence.Status, evidence.Detail, evidence.StartedAt = CheckPending, e.Detail, time.Time{}
	})
}

func (e CheckMisdirected) fold(f *folding) {
	f.changeEvidence(e.Run, func(evidence *Evidence) { evidence.Misdirected = e.Commit })
}
