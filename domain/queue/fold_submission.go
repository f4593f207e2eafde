package queue

import "fmt"

func (f *folding) editSubmission(id string) *Submission {
	if f.Submission == nil || f.Submission.ID != id {
		panic(fmt.Sprintf("submission %s is not open", id))
	}
	submission := *f.Submission
	f.Submission, f.Touched.Submission = &submission, &submission
	return &submission
}

// advanceSubmission moves an open submission, and its candidate with it.
func (f *folding) advanceSubmission(submission *Submission, state SubmissionState) {
	submission.State = state
	f.changeCandidate(submission.Candidate, func(c *Candidate) { c.Uncertain = state == SubmissionUnknown })
}

func (e SubmissionWasPrepared) fold(f *folding) {
	f.SubmissionCount++
	f.Submission = &Submission{Intent: e.Intent, Number: f.SubmissionCount, PreparedAt: f.At}
	f.advanceSubmission(f.editSubmission(e.ID), SubmissionPrepared)
}

func (e SubmissionStarted) fold(f *folding) {
	submission := f.editSubmission(e.Submission)
	submission.Pushes, submission.PushedAt = e.Push, f.At
	// Repeating a push does not make the earlier one's outcome known.
	if submission.State == SubmissionPrepared {
		f.advanceSubmission(submission, SubmissionSubmitting)
	}
}

func (e SubmissionAccepted) fold(f *folding) {
	f.advanceSubmission(f.editSubmission(e.Submission), SubmissionSubmitted)
}

func (e SubmissionInterrupted) fold(f *folding) {
	submission := f.editSubmission(e.Submission)
	submission.Detail = e.Detail
	f.advanceSubmission(submission, SubmissionUnknown)
}

func (e SubmissionWasVerified) fold(f *folding) {
	submission := f.editSubmission(e.Submission)
	submission.State, submission.ActualHead, submission.ActualTree, submission.ResolvedAt = SubmissionVerified, e.Head, e.Tree, f.At
	if e.Commit != submission.Commit {
		submission.Merged = e.Commit
	}
	f.Submission, f.Head = nil, e.Commit
	landed := f.finishCandidate(submission.Candidate, CandidateLanded, Why{})
	f.advanceCandidates(landed)
	f.noteLanding(landed, e.Commit)
	if submission.BreakGlass != nil {
		f.BrokenGlass = nil
		f.changeItem(submission.BreakGlass.Item, func(item *Item) { item.ByBreakGlass = true })
	}
}

func (e SubmissionWasFailed) fold(f *folding)     { e.foldTo(f, SubmissionFailed) }
func (e SubmissionWasReconciled) fold(f *folding) { e.foldTo(f, SubmissionReconciled) }

func (e Miss) foldTo(f *folding, state SubmissionState) {
	submission := f.editSubmission(e.Submission)
	submission.State, submission.ActualHead, submission.Detail, submission.ResolvedAt = state, e.Head, e.Detail, f.At
	f.Submission = nil
	f.changeCandidate(submission.Candidate, func(c *Candidate) {
		c.Uncertain, c.Permit, c.Published, c.MissedAt = false, e.NextPermit, e.NextPermit == "", f.At
		if c.Misses++; state == SubmissionFailed {
			c.Refusals++
		}
	})
}
