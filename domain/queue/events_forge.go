package queue

import (
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
)

// PullRequestInstructed records a label or a comment that was meant for the queue, so that it is acted on once.
// Its actor is the forge's user.
type PullRequestInstructed struct {
	Change string `json:"change"`
	// Comment is the forge's id for the comment, if it was one.
	Comment int64 `json:"comment,omitempty"`
	// Labeling is the forge's id for the addition or removal of the label, if it was one.
	Labeling int64 `json:"labeling,omitempty"`
	// Verb is what was asked for.
	Verb forge.Verb `json:"verb"`
	// Reply is why it was refused, or the explanation that it asked for.
	Reply string `json:"reply,omitempty"`
	// Declined is the head that a cancellation keeps auto_enqueue from queueing.
	Declined repo.CommitID `json:"declined,omitempty"`
}

// ItemAssessed records a change in how an item's pull request stands.
type ItemAssessed struct {
	Subject
	// Assessment is its approvals, and all that it lacks.
	Assessment forge.Assessment `json:"assessment"`
	// Risk is its class, which a label may have raised.
	Risk planner.Risk `json:"risk"`
}

// PullRequestConcluded records that the forge has been told how an item ended.
type PullRequestConcluded struct {
	Subject
	// Conclusion is how the pull request was left.
	Conclusion Conclusion `json:"conclusion"`
}

// ProtectionObserved records the target's protection, when it is first read and when it changes without drifting.
type ProtectionObserved struct {
	// Protection is the forge's rules for the target.
	Protection forge.Protection `json:"protection"`
}

// ProtectionDrifted records that the target's protection has become weaker, or such that the queue cannot work under it.
type ProtectionDrifted struct {
	// Protection is the forge's rules for the target.
	Protection forge.Protection `json:"protection"`
	// Drift says how, a clause each.
	Drift []string `json:"drift"`
}

// ForgeFailed records that the forge's API is down or throttled. No external check times out until it recovers.
type ForgeFailed struct {
	Detail string `json:"detail"`
}

// ForgeRecovered ends what ForgeFailed began.
type ForgeRecovered struct{}

// CheckRequested records that an external check's start hook was called for an attempt.
type CheckRequested struct{ Run }

// CheckQueued records that outside CI has taken a check on, and has no runner for it yet.
type CheckQueued struct{ Run }

// StaleRunsEnded frees the slot that outside CI still used for a candidate that had ended.
type StaleRunsEnded struct {
	Attempt int `json:"attempt"`
	// Commit is the one that was being tested.
	Commit repo.CommitID `json:"commit"`
	// Cancelled counts the runs that were stopped. The others finished, or outlasted their time limit.
	Cancelled int `json:"cancelled"`
}

func (PullRequestInstructed) EventName() string { return "pull_request.instructed" }
func (ItemAssessed) EventName() string          { return "item.assessed" }
func (PullRequestConcluded) EventName() string  { return "pull_request.concluded" }
func (ProtectionObserved) EventName() string    { return "protection.observed" }
func (ProtectionDrifted) EventName() string     { return "protection.drifted" }
func (ForgeFailed) EventName() string           { return "forge.failed" }
func (ForgeRecovered) EventName() string        { return "forge.recovered" }
func (CheckRequested) EventName() string        { return "check.requested" }
func (CheckQueued) EventName() string           { return "check.queued" }
func (StaleRunsEnded) EventName() string        { return "candidate.runs_ended" }
