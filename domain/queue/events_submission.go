package queue

import "github.com/interlock-mq/interlock/domain/repo"

// SubmissionWasPrepared is the intent to land, and the point of no return.
type SubmissionWasPrepared struct {
	Intent
}

// SubmissionStarted records that a push is about to be sent.
type SubmissionStarted struct {
	Submission string `json:"submission"`
	// Push counts from 1. Only a push that could not be fenced is ever repeated.
	Push int `json:"push"`
}

// SubmissionAccepted records that the remote took the push. It is not believed until the target shows it.
type SubmissionAccepted struct {
	Submission string `json:"submission"`
}

// SubmissionInterrupted records that nobody knows whether the push took effect.
type SubmissionInterrupted struct {
	Submission string `json:"submission"`
	Detail     string `json:"detail"`
}

// SubmissionWasVerified records that the target was read back, and carries the tested commit, or under PROVIDER_NATIVE
// a commit of the forge's with the tested tree.
type SubmissionWasVerified struct {
	Submission string        `json:"submission"`
	Commit     repo.CommitID `json:"commit"`
	// Tree is Commit's as read back, and Head the target's tip at that time.
	Tree repo.TreeID   `json:"tree"`
	Head repo.CommitID `json:"head"`
}

// Miss is a submission's end without a landing.
type Miss struct {
	Submission string `json:"submission"`
	// Head is the target's tip as read back.
	Head   repo.CommitID `json:"head,omitempty"`
	Detail string        `json:"detail"`
	// NextPermit is for the candidate's next submission. It is empty when the remote has no permits.
	NextPermit string `json:"nextPermit,omitempty"`
}

// SubmissionWasFailed records a push that was refused, or a success that the target does not show.
type SubmissionWasFailed struct{ Miss }

// SubmissionWasReconciled records that a push of unknown outcome did not land, and no longer can.
type SubmissionWasReconciled struct{ Miss }

func (SubmissionWasPrepared) EventName() string   { return "submission.prepared" }
func (SubmissionStarted) EventName() string       { return "submission.started" }
func (SubmissionAccepted) EventName() string      { return "submission.accepted" }
func (SubmissionInterrupted) EventName() string   { return "submission.interrupted" }
func (SubmissionWasVerified) EventName() string   { return "submission.verified" }
func (SubmissionWasFailed) EventName() string     { return "submission.failed" }
func (SubmissionWasReconciled) EventName() string { return "submission.reconciled" }
