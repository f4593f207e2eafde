package queue

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// Bounds on proposals.
const (
	// MaxProposals bounds those that are open. One more gets a record only once it has an item.
	MaxProposals = 1000
	// MaxRequestWait is how long a request waits for a runner before it expires.
	MaxRequestWait = 7 * 24 * time.Hour

	verdictsRemembered = 2 * MaxProposals
)

// ProposalState is where the checks of a proposal's head stand.
type ProposalState string

// The states of a proposal. Those from ProposalPassed on are verdicts.
const (
	ProposalUnchecked     ProposalState = "UNCHECKED"
	ProposalUntrusted     ProposalState = "UNTRUSTED"
	ProposalWaiting       ProposalState = "WAITING"
	ProposalRunning       ProposalState = "RUNNING"
	ProposalPassed        ProposalState = "PASSED"
	ProposalFailed        ProposalState = "FAILED"
	ProposalConflicts     ProposalState = "CONFLICT"
	ProposalNothingToLand ProposalState = "NOTHING_TO_LAND"
	ProposalInconclusive  ProposalState = "INCONCLUSIVE"
	ProposalExpired       ProposalState = "EXPIRED"
)

// ProposalFacts are what git or the forge says of a proposal.
type ProposalFacts struct {
	// Change is its name: #7 for a pull request, and otherwise the branch's.
	Change string `json:"change"`
	// Ref is where the repository keeps its head. It is absent for a commit that was queued by its id.
	Ref string `json:"ref,omitempty"`
	// Head is its latest revision.
	Head repo.CommitID `json:"head"`
	// PullRequest is its number. It is absent for a branch.
	PullRequest int `json:"pullRequest,omitempty"`
	// Title is a pull request's.
	Title string `json:"title,omitempty"`
	// Author is the login of whoever opened a pull request.
	Author string `json:"author,omitempty"`
	// Ready is true for a pull request that is no draft, and for a branch that has been marked ready or queued.
	Ready bool `json:"ready"`
	// Trusted is false for a fork's head that no writer has approved. No runner gets that.
	Trusted bool `json:"trusted"`
}

// Proposal is a change that may be queued one day, with what its checks say of it meanwhile.
type Proposal struct {
	ProposalFacts
	// Number counts the queue's proposals from 1. Version is Proposals.Version as its facts last changed.
	Number  int `json:"number"`
	Version int `json:"version"`
	// Request is the latest for Head, open or not. Having room for one is what keeps a proposal to one.
	Request *ProposalRequest `json:"request,omitempty"`
	// Verdict is the latest, which may be of an earlier head.
	Verdict *ProposalVerdict `json:"verdict,omitempty"`

	OpenedAt  time.Time `json:"openedAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	ClosedAt  time.Time `json:"closedAt,omitzero"`
}

// ProposalRequest asks for a proposal's checks.
type ProposalRequest struct {
	Attempt int       `json:"attempt"`
	Digest  string    `json:"digest"`
	Afresh  bool      `json:"afresh,omitempty"`
	At      time.Time `json:"at"`
	// Commit is the head merged with Base. It is empty, and so is Evidence, until the merge has been made.
	Base     repo.CommitID `json:"base,omitempty"`
	Commit   repo.CommitID `json:"commit,omitempty"`
	Evidence []Evidence    `json:"evidence,omitempty"`
	// Taken is true once a runner has claimed one of its checks.
	Taken bool `json:"taken,omitempty"`
	Ended bool `json:"ended,omitempty"`
}

// ProposalVerdict is head evidence. No candidate ever looks at it.
type ProposalVerdict struct {
	// State is PASSED, FAILED, CONFLICT, NOTHING_TO_LAND, INCONCLUSIVE or EXPIRED.
	State ProposalState `json:"state"`
	// Head is the revision that was judged.
	Head repo.CommitID `json:"head"`
	// Base is the target's commit that it was merged with.
	Base repo.CommitID `json:"base,omitempty"`
	// Digest stands for the proposal checks that it was given under.
	Digest string `json:"digest"`
	// Detail says why it is not a pass.
	Detail string `json:"detail,omitempty"`
}

// Proposals are a queue's open ones.
type Proposals struct {
	// Open are by name. Lanes indexes those with an open request, in the order of taking, and Taken those that have begun.
	Open  keyed.Map[string, *Proposal]
	Lanes keyed.Map[string, string]
	Taken keyed.Map[string, string]
	// Judged has the heads that passed or failed.
	Judged keyed.Recent[repo.CommitID, ProposalVerdict]
	// Digest is that of the policy's proposal checks.
	Digest string
	// Version rises with every change to a proposal's facts.
	Version, Count, RequestCount int
}

// Named returns an open proposal, or nil.
func (p Proposals) Named(change string) *Proposal {
	record, _ := p.Open.Get(change)
	return record
}

// listed yields the proposals of an index.
func (p Proposals) listed(index keyed.Map[string, string]) iter.Seq[*Proposal] {
	return func(yield func(*Proposal) bool) {
		for _, change := range index.All() {
			if !yield(p.Named(change)) {
				return
			}
		}
	}
}

// verdictOn returns what the checks now in force have said of a revision of a change.
func (p Proposals) verdictOn(change string, revision repo.CommitID) (ProposalVerdict, bool) {
	if record := p.Named(change); record != nil && record.Verdict != nil && record.Verdict.Head == revision && record.Verdict.Digest == p.Digest {
		return *record.Verdict, true
	}
	verdict, found := p.Judged.Get(revision)
	return verdict, found && verdict.Digest == p.Digest
}

func (r *Proposal) isAsking() bool { return r != nil && r.Request != nil && !r.Request.Ended }

// State is where its head stands.
func (r *Proposal) State() ProposalState {
	switch {
	case r.isAsking() && r.Request.Taken:
		return ProposalRunning
	case r.isAsking():
		return ProposalWaiting
	case r.Verdict != nil && r.Verdict.Head == r.Head:
		return r.Verdict.State
	case !r.Trusted:
		return ProposalUntrusted
	}
	return ProposalUnchecked
}

// Urgency places its request in a lane.
func (r *Proposal) Urgency() work.Urgency {
	if r.Ready {
		return work.ForReadyProposal
	}
	return work.ForOther
}

func (r *Proposal) trial() Trial {
	request := r.Request
	return Trial{
		Commit: request.Commit, Base: request.Base, Steps: []Step{{Change: r.Change, Revision: r.Head}},
		Evidence: request.Evidence, Urgency: r.Urgency(), Since: request.At,
	}
}

// expiry is when its request will have waited too long. One whose checks all have a runner is not waiting.
func (r *Proposal) expiry() (time.Time, bool) {
	waits := !r.Request.Taken || slices.ContainsFunc(r.Request.Evidence, func(e Evidence) bool { return e.Status == CheckPending })
	return r.Request.At.Add(MaxRequestWait), waits
}

// admits reports whether the verdict lets an item into the line. One with nothing to land finds that out there.
func (v ProposalVerdict) admits() bool {
	return v.State == ProposalPassed || v.State == ProposalNothingToLand
}

// Clause says what was found, given the target's name.
func (v ProposalVerdict) Clause(target string) string {
	merged := fmt.Sprintf("%s merged with %s at %s", v.Head.Short(), target, v.Base.Short())
	switch v.State {
	case ProposalPassed:
		return withReason("the proposal checks passed on "+merged, v.Detail)
	case ProposalFailed:
		return withReason("the proposal checks failed on "+merged, v.Detail)
	}
	return withReason("the proposal checks have no result for "+v.Head.Short(), cmp.Or(v.Detail, string(v.State)))
}
