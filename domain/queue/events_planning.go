package queue

import (
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// ItemSeparated keeps an item out of candidates until another has left the line, because it cannot be built on top of
// that one and those before it. It keeps its place.
type ItemSeparated struct {
	Subject
	Why
	// Behind is the item that it waits for.
	Behind ItemID `json:"behind"`
}

// CheckRetried reruns one check of a candidate as a new attempt. Its failure stays in the candidate's evidence.
type CheckRetried struct {
	Run
	// Cause says whose budget pays for the rerun.
	Cause Cause `json:"cause"`
	// NextAttempt is the rerun's attempt.
	NextAttempt int `json:"nextAttempt"`
	// Branch is where outside CI must run it. It is absent for a check that runners run.
	Branch string `json:"branch,omitempty"`
}

// CheckWasOverridden waives one check for one item, which from then on is tested and landed alone.
type CheckWasOverridden struct {
	Subject
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// TargetDoubted records that unrelated candidates failed alike. Nobody is ejected for that until the target has been tested bare.
type TargetDoubted struct {
	Commit repo.CommitID `json:"commit"`
	Check  string        `json:"check"`
	Detail string        `json:"detail"`
}

// TargetWasFailed records that the target failed with no change on it. Everyone keeps their place, and no failure counts.
type TargetWasFailed struct {
	Commit repo.CommitID `json:"commit"`
	Check  string        `json:"check"`
	Detail string        `json:"detail"`
	// Refunded are the items that had already been ejected. Their failures are taken back.
	Refunded []ItemID `json:"refunded,omitempty"`
}

// TargetRetestRequested records that it is time to test a red target again.
type TargetRetestRequested struct {
	Commit repo.CommitID `json:"commit"`
	// TryAgain is an item that gets another try as the fix. It is absent until every item has had one.
	TryAgain ItemID `json:"tryAgain,omitempty"`
}

// TargetCleared ends the doubt about the target, or its being red.
type TargetCleared struct {
	Commit repo.CommitID `json:"commit"`
	Check  string        `json:"check"`
	// Innocent is true when it passed its first test, so that the failures on it stand. Otherwise they are forgotten.
	Innocent bool   `json:"innocent"`
	Detail   string `json:"detail"`
}

// FreezeWindowOpened holds landings, as the policy's schedule says.
type FreezeWindowOpened struct{ policy.Freeze }

// FreezeWindowClosed lets candidates land again.
type FreezeWindowClosed struct {
	Name string `json:"name"`
}

func (ItemSeparated) EventName() string         { return "item.separated" }
func (CheckRetried) EventName() string          { return "check.retried" }
func (CheckWasOverridden) EventName() string    { return "check.overridden" }
func (TargetDoubted) EventName() string         { return "target.doubted" }
func (TargetWasFailed) EventName() string       { return "target.failed" }
func (TargetRetestRequested) EventName() string { return "target.retest_requested" }
func (TargetCleared) EventName() string         { return "target.cleared" }
func (FreezeWindowOpened) EventName() string    { return "freeze_window.opened" }
func (FreezeWindowClosed) EventName() string    { return "freeze_window.closed" }
