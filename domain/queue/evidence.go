package queue

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// CheckStatus is where one check of one attempt stands.
type CheckStatus string

// The statuses of a check.
const (
	CheckPending      CheckStatus = "PENDING"
	CheckRunning      CheckStatus = "RUNNING"
	CheckPassed       CheckStatus = "PASSED"
	CheckFailed       CheckStatus = "FAILED"
	CheckErrored      CheckStatus = "ERRORED"
	CheckSkipped      CheckStatus = "SKIPPED"
	CheckNeutral      CheckStatus = "NEUTRAL"
	CheckTimedOut     CheckStatus = "TIMED_OUT"
	CheckNeverStarted CheckStatus = "NEVER_STARTED"
	CheckCancelled    CheckStatus = "CANCELLED"
	CheckOverridden   CheckStatus = "OVERRIDDEN"
)

// IsOpen reports whether a result is still awaited.
func (s CheckStatus) IsOpen() bool { return s == CheckPending || s == CheckRunning }

// Run names one check of one attempt of one candidate, post-merge validation or proposal. Evidence counts for nothing else.
type Run struct {
	Candidate CandidateID `json:"candidate,omitempty"`
	// PostMerge, instead of Candidate, is the commit of the target that is validated.
	PostMerge repo.CommitID `json:"postMerge,omitempty"`
	// Proposal, instead of those, is the name of the proposal that is checked.
	Proposal string `json:"proposal,omitempty"`
	Attempt  int    `json:"attempt"`
	Check    string `json:"check"`
}

// Evidence is what is known of a Run.
type Evidence struct {
	Run
	// Definition is the check as policy had it when the candidate was built.
	Definition policy.Check `json:"definition"`
	Status     CheckStatus  `json:"status"`
	// Sampled is true when the candidate's paths did not call for the check, and a full run does.
	Sampled bool `json:"sampled,omitempty"`
	// Branch is set for a rerun by outside CI, and OfferedAt once that branch has been pushed.
	Branch    string    `json:"branch,omitempty"`
	OfferedAt time.Time `json:"offeredAt,omitzero"`
	// Producer is the runner or the outside CI that last spoke, or whoever overrode the check.
	Producer string `json:"producer,omitempty"`
	Detail   string `json:"detail,omitempty"`
	URL      string `json:"url,omitempty"`

	// Lease is the latest claim of a runner, Runner its name, and Deliveries counts the claims.
	Lease      string `json:"lease,omitempty"`
	Runner     string `json:"runner,omitempty"`
	Deliveries int    `json:"deliveries,omitempty"`
	// OpenJobs are outside jobs of this name that have started and not finished. All must pass.
	OpenJobs []string `json:"openJobs,omitempty"`
	// Reruns counts the times that outside CI started the check anew after finishing it, up to maxTimedReruns.
	Reruns int `json:"reruns,omitempty"`
	// Requested is true once its start hook has been called, and Queued once CI has said that it waits for a runner.
	Requested bool `json:"requested,omitempty"`
	Queued    bool `json:"queued,omitempty"`
	// Misdirected is a change's own head, on which the producer reported instead of the candidate.
	Misdirected repo.CommitID `json:"misdirected,omitempty"`

	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

// IsGreen reports whether the evidence satisfies its check.
func (e Evidence) IsGreen() bool {
	return accepts(e.Definition, e.Status) || e.Status == CheckOverridden || e.Definition.Quarantined && !e.Status.IsOpen() && e.Status != CheckCancelled
}

func (e Evidence) isRed() bool { return !e.Status.IsOpen() && !e.IsGreen() }

func (e Evidence) awaitsBranch() bool {
	return e.Branch != "" && e.OfferedAt.IsZero() && e.Status.IsOpen()
}

// offered is when outside CI could first see the branch that counts, given when the candidate's first was pushed.
func (e Evidence) offered(published time.Time) time.Time {
	if e.Branch != "" {
		return e.OfferedAt
	}
	return published
}

// began is zero until the check starts. Outside CI need not say when that was.
func (e Evidence) began(published time.Time) time.Time {
	if e.StartedAt.IsZero() && e.Definition.External {
		return e.offered(published)
	}
	return e.StartedAt
}

func (e *Evidence) waive(by *Note, at time.Time) {
	e.Status, e.Producer, e.Detail, e.OpenJobs, e.FinishedAt = CheckOverridden, by.Actor, by.Text, nil, at
}

func accepts(check policy.Check, status CheckStatus) bool {
	return status == CheckPassed || status == CheckSkipped && check.AcceptSkipped || status == CheckNeutral && check.AcceptNeutral
}

// blamesTheChange reports whether the result spends the revision's failure budget.
func (e Evidence) blamesTheChange() bool { return e.Status == CheckFailed || e.Status == CheckTimedOut }

// why is the reason that a result which is not green gives its candidate.
func (e Evidence) why() Why {
	why := Why{EvidenceIncomplete, e.outcome()}
	if e.Status == CheckFailed {
		why.Reason = RequiredCheckFailed
	}
	if e.Sampled {
		why.Detail += "; only a full run called for it, so its paths may be too narrow"
	}
	return why
}

// outcome says in a clause how a finished check ended.
func (e Evidence) outcome() string {
	var ending string
	switch e.Status {
	case CheckPassed:
		ending = "passed"
	case CheckFailed:
		ending = "failed"
	case CheckTimedOut:
		ending = "timed out"
	case CheckNeverStarted:
		ending = "never started"
	case CheckSkipped:
		ending = "was skipped"
	case CheckNeutral:
		ending = "was neutral"
	case CheckCancelled:
		ending = "was cancelled"
	case CheckOverridden:
		ending = "was overridden by " + e.Producer
	default:
		ending = "could not be run"
	}
	clause := fmt.Sprintf("the check %s %s", e.Check, ending)
	if e.Detail != "" {
		clause += " (" + e.Detail + ")"
	}
	switch undecided := e.Status == CheckSkipped || e.Status == CheckNeutral; {
	case e.Definition.Quarantined && e.Status != CheckPassed:
		clause += ", which stops nothing while it is quarantined"
	case undecided && e.IsGreen():
		clause += ", which policy accepts"
	case undecided:
		clause += ", which policy does not accept as a pass"
	}
	if e.URL != "" {
		clause += ", see " + e.URL
	}
	return clause
}

// Proof is a finished check, as a submission records it.
type Proof struct {
	Check    string      `json:"check"`
	Attempt  int         `json:"attempt"`
	Status   CheckStatus `json:"status"`
	Producer string      `json:"producer"`
	URL      string      `json:"url,omitempty"`
	// Quarantined is true when any result would have done.
	Quarantined bool `json:"quarantined,omitempty"`
	// OverrideReason is what Producer gave for overriding the check.
	OverrideReason string `json:"overrideReason,omitempty"`
}

func (e Evidence) proof() Proof {
	proof := Proof{Check: e.Check, Attempt: e.Attempt, Status: e.Status, Producer: e.Producer, URL: e.URL, Quarantined: e.Definition.Quarantined}
	if e.Status == CheckOverridden {
		proof.OverrideReason = e.Detail
	}
	return proof
}

func (c *Candidate) evidenceIndex(check string) int {
	return slices.IndexFunc(c.Evidence, func(e Evidence) bool { return e.Check == check })
}

func (e *Evidence) cancelIfOpen(at time.Time) {
	if e.Status.IsOpen() {
		e.Status, e.OpenJobs, e.FinishedAt = CheckCancelled, nil, at
	}
}
