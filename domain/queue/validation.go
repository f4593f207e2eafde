package queue

import (
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/repo"
)

// ValidationState is where a post-merge run stands.
type ValidationState string

// The states of a validation. All but the first two are final.
const (
	ValidationWaiting ValidationState = "WAITING"
	ValidationRunning ValidationState = "RUNNING"
	Green             ValidationState = "GREEN"
	Red               ValidationState = "RED"
	// ValidationInconclusive: no check failed, but one did not pass either. That is not red.
	ValidationInconclusive ValidationState = "INCONCLUSIVE"
	ValidationSuperseded   ValidationState = "SUPERSEDED"
	ValidationCancelled    ValidationState = "CANCELLED"
)

// IsOpen reports whether a result is still to come.
func (s ValidationState) IsOpen() bool { return s == ValidationWaiting || s == ValidationRunning }

// ValidationPurpose is why a commit is validated.
type ValidationPurpose string

// The purposes.
const (
	// ForHead: it is the newest commit that validation is owed for.
	ForHead      ValidationPurpose = "HEAD"
	ForBisection ValidationPurpose = "BISECTION"
	ForRerun     ValidationPurpose = "RERUN"
)

// Validation is one request to run the post-merge checks on a commit of the target.
type Validation struct {
	// Attempt is drawn from the same counter as candidates' attempts.
	Attempt int               `json:"attempt"`
	Commit  repo.CommitID     `json:"commit"`
	Purpose ValidationPurpose `json:"purpose"`
	State   ValidationState   `json:"state"`
	Detail  string            `json:"detail,omitempty"`
	// Base is the commit's last green ancestor when the run started, or empty when it had none.
	Base repo.CommitID `json:"base,omitempty"`
	// Branch is for outside CI. It is empty when no external check has to run.
	Branch   string     `json:"branch,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`

	RequestedBy string    `json:"requestedBy"`
	RequestedAt time.Time `json:"requestedAt"`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	PublishedAt time.Time `json:"publishedAt,omitzero"`
	FinishedAt  time.Time `json:"finishedAt,omitzero"`
}

// BreakageState is how far the search for the first bad commit has come.
type BreakageState string

// The states of a breakage.
const (
	Bisecting BreakageState = "BISECTING"
	// Found: Bad is the first bad commit.
	Found BreakageState = "FOUND"
	// Unresolved: the search ended with the first bad commit somewhere after Good, and no later than Bad.
	Unresolved BreakageState = "UNRESOLVED"
)

// Breakage is a spell during which the target fails its post-merge checks. Unlike an Alarm, it stops nothing.
type Breakage struct {
	// Number counts the queue's breakages from 1.
	Number int           `json:"number"`
	State  BreakageState `json:"state"`
	Detail string        `json:"detail,omitempty"`
	// Detected is the head that was found red. Good, which may be empty, and Bad close in on the first bad commit.
	Detected repo.CommitID `json:"detected"`
	Good     repo.CommitID `json:"good,omitempty"`
	Bad      repo.CommitID `json:"bad"`
	// Culprit is the item whose landing has the first bad commit. It is empty while unknown, and for a bypass.
	Culprit Subject `json:"culprit,omitzero"`
	// Landing is the earliest tested head known to be red, until the commit that it landed over is known to be red too.
	Landing LandedHead `json:"landing,omitzero"`
	// Runs counts the validations requested for the search, and Undecided are the commits on which they gave no answer.
	Runs      int             `json:"runs"`
	Undecided []repo.CommitID `json:"undecided,omitempty"`

	OpenedAt time.Time `json:"openedAt"`
	// FixedBy is the later head that was green. It is empty when a rewrite of the target ended the breakage.
	FixedBy  repo.CommitID `json:"fixedBy,omitempty"`
	ClosedAt time.Time     `json:"closedAt,omitzero"`
}

// PostMergeStatus is the part of post-merge validation that a summary shows.
type PostMergeStatus struct {
	// LastGreen only moves to its own descendants.
	LastGreen   repo.CommitID `json:"lastGreen,omitempty"`
	LastGreenAt time.Time     `json:"lastGreenAt,omitzero"`
	// Diverged is true when a later head was green and did not descend from LastGreen.
	Diverged bool `json:"diverged,omitempty"`
	// RewrittenSinceGreen is true from a rewrite of the target until LastGreen moves.
	RewrittenSinceGreen bool `json:"rewrittenSinceGreen,omitempty"`
	// Breakage is nil unless one is open.
	Breakage *Breakage `json:"breakage,omitempty"`
	// Verified is the last try at moving the verified branch.
	Verified VerifiedBranchMoved `json:"verified,omitzero"`
}

// PostMerge is all that decisions need to know of post-merge validation.
type PostMerge struct {
	PostMergeStatus
	// Open has the waiting validations in order, after the one that runs. Only one runs at a time.
	Open []*Validation `json:"open,omitempty"`
	// Finished is the latest that ran.
	Finished *Validation `json:"finished,omitempty"`
	// Requested is the latest head that was asked for. Owed is the last commit before a disable, until that is asked for.
	Requested repo.CommitID `json:"requested,omitempty"`
	Owed      repo.CommitID `json:"owed,omitempty"`
	// Overtaken says that Owed may be older than Requested. It is then run as a rerun is, and says nothing of the head.
	Overtaken bool `json:"overtaken,omitempty"`
	// DoubtedUpTo is the latest attempt from before a rewrite. Its result is a fact, but its commit may be gone.
	DoubtedUpTo int `json:"doubtedUpTo,omitempty"`
	// Greens are the latest green commits, newest first.
	Greens []repo.CommitID `json:"greens,omitempty"`
	// Heads are the commits that items landed as while validation was owed.
	Heads keyed.Recent[repo.CommitID, LandedHead] `json:"heads"`
	// Landed is the latest candidate to land, where policy lets its evidence be reused.
	Landed        *Candidate `json:"landed,omitempty"`
	BreakageCount int        `json:"breakageCount,omitempty"`
}

// LandedHead is the item that landed as a commit, and the commit beneath its step.
type LandedHead struct {
	Subject
	Over repo.CommitID `json:"over"`
}

const (
	// MaxWaitingReruns bounds the reruns that wait.
	MaxWaitingReruns = 20
	greensRemembered = 20
	headsRemembered  = 500
)

// running returns the validation that runs, or nil.
func (p PostMerge) running() *Validation {
	if len(p.Open) > 0 && p.Open[0].State == ValidationRunning {
		return p.Open[0]
	}
	return nil
}

func (p PostMerge) find(matches func(*Validation) bool) *Validation {
	if i := slices.IndexFunc(p.Open, matches); i >= 0 {
		return p.Open[i]
	}
	return nil
}

// Validation returns an open validation, or nil.
func (p PostMerge) Validation(attempt int) *Validation {
	return p.find(func(v *Validation) bool { return v.Attempt == attempt })
}
