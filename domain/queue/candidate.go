package queue

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// CandidateID is a digest of all that a candidate is. Building the same again gives the same id and a new attempt.
type CandidateID string

// Short is the id as branch names and sentences have it.
func (id CandidateID) Short() string { return string(id[:min(len(id), 12)]) }

// CandidateState is where a candidate stands.
type CandidateState string

// The states of a candidate. The last four are final.
const (
	CandidatePreparing    CandidateState = "PREPARING"
	CandidateValidating   CandidateState = "VALIDATING"
	CandidatePassed       CandidateState = "PASSED"
	CandidateSubmitting   CandidateState = "SUBMITTING"
	CandidateLanded       CandidateState = "LANDED"
	CandidateFailed       CandidateState = "FAILED"
	CandidateInconclusive CandidateState = "INCONCLUSIVE"
	CandidateStale        CandidateState = "STALE"
)

// Mergeability says whether a candidate may land. Only Mergeable does.
type Mergeability string

// The values of Mergeability.
const (
	Mergeable  Mergeability = "MERGEABLE"
	Blocked    Mergeability = "BLOCKED"
	Incomplete Mergeability = "INCOMPLETE"
	Stale      Mergeability = "STALE"
	Unknown    Mergeability = "UNKNOWN"
)

// Blueprint is what a candidate is, apart from what has happened to it.
type Blueprint struct {
	ID CandidateID `json:"id"`
	// Attempt counts up across the whole queue, and Branch is this attempt's alone.
	Attempt int    `json:"attempt"`
	Branch  string `json:"branch"`
	// Base is the target's head that the candidate was built over.
	Base         repo.CommitID `json:"base"`
	Steps        []Step        `json:"steps"`
	Commit       repo.CommitID `json:"commit"`
	Tree         repo.TreeID   `json:"tree"`
	PolicyDigest string        `json:"policyDigest"`
	// PathCount counts the paths that differ from Base.
	PathCount int `json:"pathCount"`
}

// Step is one item's part of a candidate.
type Step struct {
	Item     ItemID        `json:"item"`
	Change   string        `json:"change"`
	Revision repo.CommitID `json:"revision"`
	Strategy repo.Strategy `json:"strategy"`
	Commit   repo.CommitID `json:"commit"`
}

// Candidate is a real commit that would become the target's head.
type Candidate struct {
	Blueprint
	State CandidateState `json:"state"`
	// Why is set when it failed, was inconclusive or went stale.
	Why
	// Evidence has an entry for each required check. The set is fixed when the candidate is built.
	Evidence []Evidence `json:"evidence"`

	// Permit is the ref that its next landing push consumes. It is empty when the remote has no permits.
	Permit string `json:"permit,omitempty"`
	// Published is true while the branch and Permit are on the remote.
	Published bool `json:"published"`
	// Misses counts its submissions that left the target where it was, and MissedAt is the last one's end.
	Misses   int       `json:"misses,omitempty"`
	MissedAt time.Time `json:"missedAt,omitzero"`
	// Uncertain is true while nobody knows whether it landed.
	Uncertain bool `json:"uncertain,omitempty"`

	BuiltAt time.Time `json:"builtAt"`
	// PublishedAt is when outside CI could first see the branch.
	PublishedAt time.Time `json:"publishedAt,omitzero"`
	FinishedAt  time.Time `json:"finishedAt,omitzero"`
}

// Mergeability judges the candidate by its evidence. A candidate with no evidence to give exists only where
// policy allows it.
func (c *Candidate) Mergeability() Mergeability {
	switch {
	case c.State == CandidateStale:
		return Stale
	case c.Uncertain:
		return Unknown
	case slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return e.Status == CheckFailed }):
		return Blocked
	case slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return !e.IsGreen() }):
		return Incomplete
	}
	return Mergeable
}

// Items lists the items that the candidate carries.
func (b Blueprint) Items() []ItemID {
	items := make([]ItemID, len(b.Steps))
	for i, step := range b.Steps {
		items[i] = step.Item
	}
	return items
}

func (b Blueprint) carries(id ItemID) bool {
	return slices.ContainsFunc(b.Steps, func(step Step) bool { return step.Item == id })
}

func (b Blueprint) digest(queueID string) CandidateID {
	described := fmt.Appendf(nil, "queue %s\nbase %s\n", queueID, b.Base)
	for _, step := range b.Steps {
		described = fmt.Appendf(described, "revision %s %s\n", step.Revision, step.Strategy)
	}
	sum := sha256.Sum256(fmt.Appendf(described, "commit %s\ntree %s\npolicy %s\n", b.Commit, b.Tree, b.PolicyDigest))
	return CandidateID(hex.EncodeToString(sum[:20]))
}

// BranchPrefix starts the name of every candidate's branch.
const BranchPrefix = "interlock/"

func branchName(queue string, id CandidateID, attempt int) string {
	return fmt.Sprintf("%s%s/%s-%d", BranchPrefix, queue, id.Short(), attempt)
}

// permitName changes with every submission, so that a revoked permit never comes back to life.
func (s State) permitName(b Blueprint) string {
	return fmt.Sprintf("refs/interlock/permits/%s/%s-%d-%d", s.Name, b.ID.Short(), b.Attempt, s.SubmissionCount+1)
}

// Leftover is the refs of a finished candidate, which stay on the remote for slow jobs to find.
type Leftover struct {
	Attempt int       `json:"attempt"`
	Refs    []string  `json:"refs"`
	Since   time.Time `json:"since"`
}

// Offer remembers a commit that was offered to CI, to make sense of reports that name no branch or come late.
type Offer struct {
	// Attempts counts the branches that have had this commit.
	Attempts int `json:"attempts"`
	// Attempt, Ending and Reported describe the latest of them. The last two are set when it finishes.
	Attempt  int            `json:"attempt"`
	Ending   CandidateState `json:"ending,omitempty"`
	Reported []Proof        `json:"reported,omitempty"`
}
