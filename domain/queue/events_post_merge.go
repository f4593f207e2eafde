package queue

import (
	"time"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/repo"
)

// EnablementChanged says whether post-merge validation is owed from a commit onward.
type EnablementChanged struct {
	Version int              `json:"version"`
	State   enablement.State `json:"state"`
	// Boundary is the target's tip when the change was asked for, at ChangedAt. The state holds for it too.
	Boundary  repo.CommitID `json:"boundary"`
	ChangedAt time.Time     `json:"changedAt"`
	// LastCovered is the commit before a disabling boundary, for which validation is still owed. For a boundary that
	// is a merge it is the boundary itself, since nothing else contains all that was covered.
	LastCovered repo.CommitID `json:"lastCovered,omitempty"`
	// Overtaken is true when the queue recorded another head while the change was under way, so that a commit newer
	// than LastCovered may have been asked for already.
	Overtaken bool   `json:"overtaken,omitempty"`
	Reason    string `json:"reason"`
}

// LineageStarted carries the enablement state over a rewrite of the target, from its new tip onward.
type LineageStarted struct {
	Version   int              `json:"version"`
	State     enablement.State `json:"state"`
	Boundary  repo.CommitID    `json:"boundary"`
	ChangedAt time.Time        `json:"changedAt"`
	Reason    string           `json:"reason"`
}

// ValidationOf names the post-merge run that an event is about.
type ValidationOf struct {
	Attempt int           `json:"attempt"`
	Commit  repo.CommitID `json:"commit"`
}

func (v *Validation) subject() ValidationOf { return ValidationOf{v.Attempt, v.Commit} }

// ValidationRequested asks for the post-merge checks to be run on a commit of the target.
type ValidationRequested struct {
	ValidationOf
	Purpose ValidationPurpose `json:"purpose"`
}

// ValidationWasSuperseded ends a request that still waited when a newer head came.
type ValidationWasSuperseded struct {
	ValidationOf
	By repo.CommitID `json:"by"`
}

// ValidationStarted fixes the checks of a post-merge run.
type ValidationStarted struct {
	ValidationOf
	// Base is the commit's last green ancestor. It is absent when there is none.
	Base repo.CommitID `json:"base,omitempty"`
	// Branch is what outside CI tests. It is absent when no external check has to run.
	Branch string `json:"branch,omitempty"`
	// Checks are defined by the policy in force. Those in Reused take their result from the latest candidate to land.
	Checks []string `json:"checks"`
	Reused []string `json:"reused,omitempty"`
}

// ValidationPublished records that a post-merge run's branch is on the remote.
type ValidationPublished struct {
	ValidationOf
	Branch string `json:"branch"`
}

// ValidationFinished ends a post-merge run as GREEN, RED or INCONCLUSIVE.
type ValidationFinished struct {
	ValidationOf
	State  ValidationState `json:"state"`
	Detail string          `json:"detail,omitempty"`
}

// ValidationWasCancelled ends a post-merge run without a result. That is not red.
type ValidationWasCancelled struct {
	ValidationOf
	Detail string `json:"detail"`
}

// LastGreenMoved records a newer commit on which every post-merge check passed.
type LastGreenMoved struct {
	From repo.CommitID `json:"from,omitempty"`
	To   repo.CommitID `json:"to"`
}

// LastGreenReset forgets a last green commit that a rewrite of the target removed.
type LastGreenReset struct {
	From   repo.CommitID `json:"from"`
	Reason string        `json:"reason"`
}

// VerifiedBranchMoved records a try at moving the verified branch to the last green commit.
type VerifiedBranchMoved struct {
	Branch string        `json:"branch"`
	To     repo.CommitID `json:"to"`
	// Refusal is why the branch stayed where it was. It is tried again at the next green commit.
	Refusal string `json:"refusal,omitempty"`
	// At is where Interlock last put the branch, which differs from To after a refusal.
	At repo.CommitID `json:"at,omitempty"`
}

// BreakageOpened records that the target has turned red.
type BreakageOpened struct {
	Commit repo.CommitID `json:"commit"`
	// LastGreen is where the search for the first bad commit starts. It is absent when there is none.
	LastGreen repo.CommitID `json:"lastGreen,omitempty"`
}

// BreakageBisected ends the search for the first bad commit, as FOUND or UNRESOLVED.
type BreakageBisected struct {
	State BreakageState `json:"state"`
	// Bad is the earliest commit known to be red, and Good the latest green one before it.
	Good repo.CommitID `json:"good,omitempty"`
	Bad  repo.CommitID `json:"bad"`
	// Culprit is the item whose landing has the first bad commit. It is absent when unknown, and for a bypass.
	Culprit Subject `json:"culprit,omitzero"`
	Detail  string  `json:"detail"`
}

// BreakageClosed records that the target is green again, or has been rewritten.
type BreakageClosed struct {
	// FixedBy is the commit that was green: a head, or on a rerun the one that had been red. It is absent after a rewrite.
	FixedBy repo.CommitID `json:"fixedBy,omitempty"`
}

func (EnablementChanged) EventName() string       { return "enablement.changed" }
func (LineageStarted) EventName() string          { return "enablement.lineage_started" }
func (ValidationRequested) EventName() string     { return "validation.requested" }
func (ValidationWasSuperseded) EventName() string { return "validation.superseded" }
func (ValidationStarted) EventName() string       { return "validation.started" }
func (ValidationPublished) EventName() string     { return "validation.published" }
func (ValidationFinished) EventName() string      { return "validation.finished" }
func (ValidationWasCancelled) EventName() string  { return "validation.cancelled" }
func (LastGreenMoved) EventName() string          { return "last_green.moved" }
func (LastGreenReset) EventName() string          { return "last_green.reset" }
func (VerifiedBranchMoved) EventName() string     { return "last_green.published" }
func (BreakageOpened) EventName() string          { return "breakage.opened" }
func (BreakageBisected) EventName() string        { return "breakage.bisected" }
func (BreakageClosed) EventName() string          { return "breakage.closed" }
