package work

import "github.com/interlock-mq/interlock/domain/repo"

// Proposed is what pipelines need to know of the proposal that an event is about.
type Proposed struct {
	// PullRequest is 0 for a branch.
	PullRequest int
	Ref         string
	// Head is empty when there is nothing of the proposal left to run on.
	Head repo.CommitID
	// Trusted is false while Head may reach no runner.
	Trusted bool
}

// AboutProposal is an event about a proposal.
type AboutProposal interface {
	Proposed() Proposed
}
