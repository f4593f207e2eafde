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
	before := candidate.State
	switch {
	case f.Submission != nil && f.Submission.Candidate == candidate.ID:
		candidate.State = CandidateSubmitting
	case candidate.PublishedAt.IsZero():
		candidate.State = CandidatePreparing
	case candidate.Mergeability() == Mergeable:
		candidate.State = CandidatePassed
	default:
		candidate.State = CandidateValidating
	}
	f.Candidates = slices.Insert(slices.Clip(f.Candidates), place, candidate)
	f.Touched.Candidates = append(f.Touched.Candidates, candidate)
	if candidate.State == CandidatePassed && candidate.PassedAt.IsZero() {
		candidate.PassedAt = f.At
		if !f.breaksGlass(candidate) {
			f.notePass(candidate)
		}
	}
	if candidate.State != before || candidate.State == CandidateSubmitting {
		f.restateCarried(candidate.Remaining(), candidate.Changes, Why{})
	}
}

// finishCandidate ends a candidate. It leaves its items' states to the caller.
func (f *folding) finishCandidate(id CandidateID, ending CandidateState, why Why) *Candidate {
	candidate, _ := f.takeCandidate(id)
	candidate.State, candidate.Why, candidate.FinishedAt, candidate.Uncertain = ending, why, f.At, false
	f.Touched.Candidates = append(f.Touched.Candidates, candidate)

	f.noteStaleRuns(candidate)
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

	leftover := Leftover{Attempt: candidate.Attempt, Refs: slices.Clone(candidate.FormerPermits), Since: f.At}
	for _, branch := range candidate.Branches() {
		leftover.Refs = append(leftover.Refs, repo.BranchRef(branch))
	}
	if candidate.Permit != "" && ending != CandidateLanded {
		leftover.Refs = append(leftover.Refs, candidate.Permit)
	}
	f.Leftovers = f.Leftovers.With(keyed.Ordinal(int64(candidate.Attempt)), leftover)
	return candidate
}

func (e CandidateBuilt) fold(f *folding) {
	f.AttemptCount = e.Attempt
	f.CandidateCount++
	candidate := &Candidate{Blueprint: e.Blueprint, Permit: e.Permit, BuiltAt: f.At, Evidence: []Evidence{}}
	for _, name := range e.Checks {
		check := f.Policy.Checks[slices.IndexFunc(f.Policy.Checks, func(c policy.Check) bool { return c.Name == name })]
		evidence := Evidence{Run: Run{Candidate: e.ID, Attempt: e.Attempt, Check: name}, Definition: check, Status: CheckPending, Sampled: slices.Contains(e.Sampled, name)}
		if len(e.Steps) == 1 {
			if by := cmp.Or(f.glassNote(e.Steps[0].Item), f.Item(e.Steps[0].Item).override(name)); by != nil {
				evidence.waive(by, f.At)
			}
		}
		candidate.Evidence = append(candidate.Evidence, evidence)
	}
	for _, step := range e.Steps {
		candidate.Changes = append(candidate.Changes, f.Item(step.Item).plannerID())
	}
	if len(e.Steps) > 0 {
		f.learn(f.Knowledge.Started(candidate.Changes))
	}
	f.offer(e.Commit, e.Attempt)
	f.putCandidate(candidate, len(f.Candidates))
}

func (f *folding) offer(commit repo.CommitID, attempt int) {
	earlier, _ := f.Offers.Get(commit)
	f.Offers = f.Offers.With(commit, Offer{Attempts: earlier.Attempts + 1, Attempt: attempt}, offersRemembered)
}

func (e CandidatePublished) fold(f *folding) {
	f.changeCandidate(e.Candidate, func(c *Candidate) {
		c.Published, c.Permit, c.PublishedAt = true, e.Permit, cmp.Or(c.PublishedAt, f.At)
		for i, evidence := range c.Evidence {
			if evidence.awaitsBranch() {
				c.Evidence[i].OfferedAt = f.At
			}
		}
	})
}

func (e CandidateRejected) fold(f *folding) {
	ending := CandidateInconclusive
	if e.Reason == RequiredCheckFailed {
		ending = CandidateFailed
	}
	f.noteFailure(f.Candidate(e.Candidate), e.Check, e.Why, false)
	candidate := f.finishCandidate(e.Candidate, ending, e.Why)
	f.restateCarried(candidate.Remaining(), candidate.Changes, e.Why)
}

func (e CandidatesInvalidated) fold(f *folding) {
	ending := CandidateStale
	if e.Reason == Carried {
		ending = CandidateCarried
	}
	ended := make([]*Candidate, len(e.Candidates))
	for i, id := range e.Candidates {
		ended[i] = f.finishCandidate(id, ending, e.Why)
	}
	steps, changes := carriedBy(ended)
	f.restateCarried(steps, changes, e.Why)
}

func (e BranchesRemoved) fold(f *folding) {
	for _, attempt := range e.Attempts {
		f.Leftovers = f.Leftovers.Without(keyed.Ordinal(int64(attempt)))
	}
}

func (f *folding) changeEvidence(run Run, edit func(*Evidence)) {
	if run.Proposal != "" {
		f.changeProposalEvidence(run, edit)
		return
	}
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
			evidence.Lease, evidence.Runner = e.Lease, e.Runner
			evidence.Deliveries++
		}
		if e.Job != "" {
			evidence.OpenJobs = append(slices.Clip(evidence.OpenJobs), e.Job)
		}
	})
}

func (e CheckFinished) fold(f *folding) {
	if e.Status == CheckPassed && e.Candidate != "" {
		f.noteCheckPassed(e.Check)
	}
	f.changeEvidence(e.Run, func(evidence *Evidence) {
		evidence.OpenJobs = slices.DeleteFunc(slices.Clone(evidence.OpenJobs), func(job string) bool { return job == e.Job })
		if len(evidence.OpenJobs) > 0 && accepts(evidence.Definition, e.Status) {
			return
		}
		evidence.Status, evidence.Detail, evidence.OpenJobs, evidence.FinishedAt = e.Status, e.Detail, nil, f.At
		evidence.Producer, evidence.URL = cmp.Or(e.Producer, evidence.Producer), cmp.Or(e.URL, evidence.URL)
	})
}

func (e CheckRetried) fold(f *folding) {
	f.AttemptCount = max(f.AttemptCount, e.NextAttempt)
	candidate := f.Candidate(e.Candidate)
	failed := candidate.Evidence[candidate.evidenceIndex(e.Check)]
	f.noteFailure(candidate, e.Check, failed.why(), true)
	for _, step := range candidate.ownSteps() {
		if e.Cause == Flake {
			f.changeItem(step.Item, func(item *Item) { item.FlakeRetries++ })
		}
	}
	f.changeCandidate(e.Candidate, func(c *Candidate) {
		c.Earlier = append(slices.Clip(c.Earlier), failed)
		c.Evidence[c.evidenceIndex(e.Check)] = Evidence{
			Run: Run{Candidate: c.ID, Attempt: e.NextAttempt, Check: e.Check}, Definition: failed.Definition, Status: CheckPending, Sampled: failed.Sampled, Branch: e.Branch,
		}
		if e.Branch != "" && !slices.Contains(c.RerunBranches, e.Branch) {
			c.RerunBranches, c.Published = append(slices.Clip(c.RerunBranches), e.Branch), false
			f.offer(c.Commit, e.NextAttempt)
		}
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
