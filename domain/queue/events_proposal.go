package queue

import (
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// ProposalWasOpened records a pull request to the target, a branch that matches proposals.branches, or a queued
// change that needs a verdict.
type ProposalWasOpened struct{ ProposalFacts }

// ProposalWasUpdated records a new head or title, or a change in being ready or trusted. A request for another
// head ends with it, and so does one that may no longer be trusted.
type ProposalWasUpdated struct{ ProposalFacts }

// ProposalWasClosed records that a change is no longer a proposal to this queue. Its request ends with it.
type ProposalWasClosed struct {
	ProposalFacts
	// Landed is true when the queue has landed its head.
	Landed bool `json:"landed"`
}

// RequestOf names the request that an event is about.
type RequestOf struct {
	// Change is the proposal's name.
	Change string `json:"change"`
	// Attempt counts the requests of all the queue's proposals.
	Attempt int `json:"attempt"`
}

func (r *Proposal) subject() RequestOf { return RequestOf{r.Change, r.Request.Attempt} }

// ProposalRequested asks for a proposal's checks. It takes the place of any earlier request of that proposal, in either lane.
type ProposalRequested struct {
	RequestOf
	// Head is the revision to check.
	Head repo.CommitID `json:"head"`
	// Digest stands for the proposal checks in force.
	Digest string `json:"digest"`
	// Afresh is true when they are to run even if the head has been judged.
	Afresh bool `json:"afresh,omitempty"`
}

// ProposalPrepared records the merge that a request's checks run on, and fixes those checks.
type ProposalPrepared struct {
	RequestOf
	// Base is the target's commit that the head was merged with.
	Base repo.CommitID `json:"base"`
	// Commit is the merge. It is pushed nowhere.
	Commit repo.CommitID `json:"commit"`
	// Checks are those that its paths call for, as the policy in force defines them.
	Checks []string `json:"checks"`
}

// ProposalRequestDropped ends a request as it is taken, because its head has been judged or its checks are no longer the policy's.
type ProposalRequestDropped struct {
	RequestOf
	// Verdict is the one that its head already has, if it has one.
	Verdict *ProposalVerdict `json:"verdict,omitempty"`
}

// ProposalJudged ends a request with a verdict.
type ProposalJudged struct {
	RequestOf
	// PullRequest is the proposal's number. It is absent for a branch.
	PullRequest int `json:"pullRequest,omitempty"`
	// Ref is where the repository keeps its head.
	Ref string `json:"ref,omitempty"`
	ProposalVerdict
}

// Proposed is for pipelines.
func (f ProposalFacts) Proposed() work.Proposed {
	return work.Proposed{PullRequest: f.PullRequest, Ref: f.Ref, Head: f.Head, Trusted: f.Trusted}
}

// Proposed has no head, since nothing of the proposal is left to run on.
func (e ProposalWasClosed) Proposed() work.Proposed {
	return work.Proposed{PullRequest: e.PullRequest, Ref: e.Ref}
}

// Proposed is trusted, or the head would have had no request.
func (e ProposalJudged) Proposed() work.Proposed {
	return work.Proposed{PullRequest: e.PullRequest, Ref: e.Ref, Head: e.Head, Trusted: true}
}

func (ProposalWasOpened) EventName() string      { return "proposal.opened" }
func (ProposalWasUpdated) EventName() string     { return "proposal.updated" }
func (ProposalWasClosed) EventName() string      { return "proposal.closed" }
func (ProposalRequested) EventName() string      { return "proposal.requested" }
func (ProposalPrepared) EventName() string       { return "proposal.prepared" }
func (ProposalRequestDropped) EventName() string { return "proposal.request_dropped" }
func (ProposalJudged) EventName() string         { return "proposal.judged" }
