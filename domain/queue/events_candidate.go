package queue

import (
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// CandidateBuilt starts an attempt, and fixes the checks that it needs.
type CandidateBuilt struct {
	Blueprint
	Permit string `json:"permit"`
	// Checks names the required checks, which are defined by the policy in force.
	Checks []string `json:"checks"`
	// Sampled are those among them that its paths do not call for, and a full run does.
	Sampled []string `json:"sampled,omitempty"`
}

// CandidatePublished records that the branch is on the remote, and its permit if the remote took it.
type CandidatePublished struct {
	Candidate CandidateID `json:"candidate"`
	Attempt   int         `json:"attempt"`
	Branch    string      `json:"branch"`
	Permit    string      `json:"permit,omitempty"`
}

// CandidateRejected ends a candidate whose evidence cannot become green. By itself it blames none of its items.
type CandidateRejected struct {
	Candidate CandidateID `json:"candidate"`
	Attempt   int         `json:"attempt"`
	// Check is the one that ended it. It is absent when the remote refused the candidate.
	Check string `json:"check,omitempty"`
	Why
}

// CandidatesInvalidated ends candidates that are no longer current, and blames nobody. Items that no other carries wait again.
type CandidatesInvalidated struct {
	Candidates []CandidateID `json:"candidates"`
	Why
}

// BranchesRemoved records the end of finished attempts' refs.
type BranchesRemoved struct {
	Attempts []int `json:"attempts"`
	// Kept are refs that the remote refused to delete. They are not tried again.
	Kept []string `json:"kept,omitempty"`
}

// CheckStarted records a runner's claim, or outside CI's word that it has begun.
type CheckStarted struct {
	Run
	Producer string `json:"producer"`
	// Runner is the name of the runner, where a token may have several.
	Runner string `json:"runner,omitempty"`
	Lease  string `json:"lease,omitempty"`
	Job    string `json:"job,omitempty"`
	URL    string `json:"url,omitempty"`
}

// CheckFinished records a result. A pass leaves the check running while other jobs of its name are open.
type CheckFinished struct {
	Run
	Status   CheckStatus `json:"status"`
	Producer string      `json:"producer,omitempty"`
	Job      string      `json:"job,omitempty"`
	Detail   string      `json:"detail,omitempty"`
	URL      string      `json:"url,omitempty"`
}

// CheckAbandoned ends a runner's claim without a result, so that the check is delivered again.
type CheckAbandoned struct {
	Run
	Lease  string `json:"lease"`
	Detail string `json:"detail"`
}

// CheckMisdirected records a report on a change's own head. It counts for nothing, but explains a later time-out.
type CheckMisdirected struct {
	Run
	Commit repo.CommitID `json:"commit"`
}

func (CandidateBuilt) EventName() string        { return "candidate.built" }
func (CandidatePublished) EventName() string    { return "candidate.published" }
func (CandidateRejected) EventName() string     { return "candidate.rejected" }
func (CandidatesInvalidated) EventName() string { return "candidate.invalidated" }
func (BranchesRemoved) EventName() string       { return "candidate.branches_removed" }
func (CheckStarted) EventName() string          { return "check.started" }
func (CheckFinished) EventName() string         { return "check.finished" }
func (CheckAbandoned) EventName() string        { return "check.abandoned" }
func (CheckMisdirected) EventName() string      { return "check.misdirected" }

func checkNames(checks []policy.Check) []string {
	names := make([]string, len(checks))
	for i, check := range checks {
		names[i] = check.Name
	}
	return names
}
