package queue

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
)

// CandidateID is a digest of all that a candidate is. Building the same again gives the same id and a new attempt.
type CandidateID string

// Short is the id as branch names and sentences have it.
func (id CandidateID) Short() string { return string(id[:min(len(id), 12)]) }

// CandidateState is where a candidate stands.
type CandidateState string

// The states of a candidate. The last five are final, and so is Passed for a test of the target.
const (
	CandidatePreparing  CandidateState = "PREPARING"
	CandidateValidating CandidateState = "VALIDATING"
	CandidatePassed     CandidateState = "PASSED"
	CandidateSubmitting CandidateState = "SUBMITTING"
	CandidateLanded     CandidateState = "LANDED"
	// CandidateCarried: its commit reached the target beneath that of a candidate which was built on it.
	CandidateCarried      CandidateState = "CARRIED"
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

// TargetTest is the purpose of a candidate that is the target's own commit, with no change on it. It never lands.
const TargetTest planner.Purpose = "TARGET_TEST"

// Blueprint is what a candidate is, apart from what has happened to it.
type Blueprint struct {
	ID CandidateID `json:"id"`
	// Attempt counts up across the whole queue, and Branch is this attempt's alone. A rerun of one check takes another.
	Attempt int    `json:"attempt"`
	Branch  string `json:"branch"`
	// Base is the target's head that the candidate was built over.
	Base repo.CommitID `json:"base"`
	// Steps lead from Base to Commit, the parent's among them.
	Steps []Step `json:"steps"`
	// Parent is the candidate that it was built on, if any.
	Parent CandidateID `json:"parent,omitempty"`
	// ParentAttempt is the parent's attempt.
	ParentAttempt int `json:"parentAttempt,omitempty"`
	// Inherited counts the steps that are the parent's.
	Inherited    int           `json:"inherited,omitempty"`
	Commit       repo.CommitID `json:"commit"`
	Tree         repo.TreeID   `json:"tree"`
	PolicyDigest string        `json:"policyDigest"`
	// PathCount counts the paths that differ from Base.
	PathCount int `json:"pathCount"`
	// Purpose is what it was built for.
	Purpose planner.Purpose `json:"purpose"`
	// Rationale says why the planner chose it.
	Rationale string `json:"rationale"`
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
	// Earlier are the results that a rerun has replaced, oldest first, and RerunBranches the branches of those reruns.
	Earlier       []Evidence `json:"earlier,omitempty"`
	RerunBranches []string   `json:"rerunBranches,omitempty"`
	// Landed counts its first steps that another candidate has since landed. Changes numbers the items of the rest.
	Landed  int          `json:"landed,omitempty"`
	Changes []planner.ID `json:"changes,omitempty"`

	// Permit is the ref that its next landing push consumes. It is empty when the remote has no permits.
	Permit string `json:"permit,omitempty"`
	// FormerPermits are those that an earlier owner may have published.
	FormerPermits []string `json:"formerPermits,omitempty"`
	// Published is true while the branch and Permit are on the remote.
	Published bool `json:"published"`
	// Misses counts its submissions that left the target where it was, and Refusals those of them that had a clear
	// answer. MissedAt is the last one's end.
	Misses   int       `json:"misses,omitempty"`
	Refusals int       `json:"refusals,omitempty"`
	MissedAt time.Time `json:"missedAt,omitzero"`
	// Uncertain is true while nobody knows whether it landed.
	Uncertain bool `json:"uncertain,omitempty"`

	BuiltAt time.Time `json:"builtAt"`
	// PublishedAt is when outside CI could first see the branch.
	PublishedAt time.Time `json:"publishedAt,omitzero"`
	// PassedAt is when its evidence first turned green.
	PassedAt   time.Time `json:"passedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

// Mergeability judges the candidate by its evidence. A candidate with no evidence to give exists only where
// policy allows it.
func (c *Candidate) Mergeability() Mergeability {
	switch {
	case c.State == CandidateStale:
		return Stale
	case c.Uncertain:
		return Unknown
	case slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return e.Status == CheckFailed && !e.IsGreen() }):
		return Blocked
	case slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return !e.IsGreen() }):
		return Incomplete
	}
	return Mergeable
}

// Remaining are the steps that the target does not have yet.
func (c *Candidate) Remaining() []Step { return c.Steps[c.Landed:] }

// Over is the commit that the target must be at for the candidate to be current.
func (c *Candidate) Over() repo.CommitID {
	if c.Landed == 0 {
		return c.Base
	}
	return c.Steps[c.Landed-1].Commit
}

// ownSteps are the remaining steps that are not its parent's.
func (c *Candidate) ownSteps() []Step { return c.Steps[max(c.Landed, c.Inherited):] }

func (c *Candidate) own() int { return len(c.ownSteps()) }

// Items lists the items that landing the candidate would land.
func (c *Candidate) Items() []ItemID {
	items := make([]ItemID, len(c.Remaining()))
	for i, step := range c.Remaining() {
		items[i] = step.Item
	}
	return items
}

func (c *Candidate) carries(id ItemID) bool {
	return slices.ContainsFunc(c.Remaining(), func(step Step) bool { return step.Item == id })
}

// goesThrough reports whether the candidate would still be current with the target at the head of other.
func (c *Candidate) goesThrough(other *Candidate) bool {
	steps, n := c.Remaining(), len(other.Remaining())
	return n < len(steps) && steps[n-1].Commit == other.Commit && slices.Equal(c.Changes[:n], other.Changes)
}

func (c *Candidate) holdsSlot() bool {
	return c.State == CandidatePreparing || c.State == CandidateValidating
}

// Branches lists every branch that the candidate has been given, oldest first.
func (c *Candidate) Branches() []string { return append([]string{c.Branch}, c.RerunBranches...) }

// began is when the latest attempt's first check started, or now if all still wait.
func (c *Candidate) began(now time.Time) time.Time {
	latest := 0
	for _, evidence := range c.Evidence {
		latest = max(latest, evidence.Attempt)
	}
	for _, evidence := range c.Evidence {
		if start := evidence.began(c.PublishedAt); evidence.Attempt == latest && !start.IsZero() && start.Before(now) {
			now = start
		}
	}
	return now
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
