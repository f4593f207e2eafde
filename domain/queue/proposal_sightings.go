package queue

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// WatchesBranches reports whether a branch can be a proposal, or still is one.
func (s State) WatchesBranches() bool {
	if s.Archived || len(s.Policy.Proposals.Branches) > 0 {
		return !s.Archived
	}
	for _, record := range s.Proposals.Open.All() {
		if record.PullRequest == 0 {
			return true
		}
	}
	return false
}

// ObserveBranches reports the repository's branches, without Interlock's own.
type ObserveBranches struct {
	Tips map[string]repo.CommitID
	// Since is Proposals.Version from before they were read. A proposal that has changed since then is left alone.
	Since int
}

func (c ObserveBranches) decide(d *decision) error {
	var seen []ProposalFacts
	for _, record := range d.Proposals.Open.All() {
		// What is queued by a tag or a commit's id has no branch to be seen by.
		if record.PullRequest == 0 && c.Tips[record.Change] == "" && d.needsVerdict(record.Change) {
			seen = append(seen, record.ProposalFacts)
		}
	}
	for _, branch := range slices.Sorted(maps.Keys(c.Tips)) {
		known := d.Proposals.Named(branch)
		if d.proposesBranch(branch) || known != nil && known.PullRequest == 0 && d.needsVerdict(branch) {
			seen = append(seen, ProposalFacts{Change: branch, Ref: repo.BranchRef(branch), Head: c.Tips[branch], Ready: known != nil && known.Ready, Trusted: true})
		}
	}
	d.followProposals(seen, c.Since, func(record *Proposal) bool { return record.PullRequest == 0 })
	return nil
}

func (s Settings) proposesBranch(branch string) bool {
	ours := branch == s.Remote.Target || branch == s.Policy.PostMerge.VerifiedBranch
	// On a forge such a name is a pull request's.
	taken := s.OnForge() && strings.HasPrefix(branch, "#")
	return !ours && !taken && len(branch) <= maxChangeNameBytes && s.Policy.Proposals.Matches(branch)
}

// ObservePullRequests reports the repository's open pull requests, to any target. Since is as for ObserveBranches.
type ObservePullRequests struct {
	Open  []forge.PullRequest
	Since int
}

func (c ObservePullRequests) decide(d *decision) error {
	var seen []ProposalFacts
	for _, pull := range c.Open {
		if pull.Target != d.Remote.Target || pull.Head == "" {
			continue
		}
		known := d.Proposals.Named(forge.Name(pull.Number))
		if known != nil && d.IsOwnPush(pull.Number, pull.Head) {
			seen = append(seen, known.ProposalFacts)
			continue
		}
		seen = append(seen, ProposalFacts{
			Change: forge.Name(pull.Number), Ref: pull.Ref, Head: pull.Head, PullRequest: pull.Number,
			Title: text.Clip(pull.Title, repo.MaxTitleBytes), Author: text.Clip(pull.Author, repo.MaxTitleBytes),
			Ready: !pull.Draft, Trusted: !pull.Fork || known != nil && known.Trusted && known.Head == pull.Head,
		})
	}
	slices.SortFunc(seen, func(a, b ProposalFacts) int { return a.PullRequest - b.PullRequest })
	d.followProposals(seen, c.Since, func(record *Proposal) bool { return record.PullRequest != 0 })
	return nil
}

// followProposals makes the records of one kind agree with what was seen. What does not fit is found by the next look.
func (d *decision) followProposals(seen []ProposalFacts, since int, ofKind func(*Proposal) bool) {
	if d.Archived {
		return
	}
	listed := make(map[string]bool, len(seen))
	for _, facts := range seen {
		listed[facts.Change] = true
	}
	for _, record := range d.Proposals.Open.All() {
		if ofKind(record) && !listed[record.Change] && record.Version <= since && d.hasRoom() {
			_, landed := d.Landed.Get(record.Head)
			d.emit(ProposalWasClosed{record.ProposalFacts, landed})
		}
	}
	for _, facts := range seen {
		known := d.Proposals.Named(facts.Change)
		fits := d.Proposals.Open.Len() < MaxProposals || d.needsVerdict(facts.Change)
		if d.hasRoom() && (known == nil && fits || known != nil && known.Version <= since) {
			d.propose(facts)
		}
	}
}

// propose records a proposal as it is now, and asks for its checks unless that has been done.
func (d *decision) propose(facts ProposalFacts) {
	before := d.Proposals.Named(facts.Change)
	if before == nil {
		d.emit(ProposalWasOpened{facts})
	} else if before.ProposalFacts != facts {
		d.emit(ProposalWasUpdated{facts})
	}
	switch record := d.Proposals.Named(facts.Change); {
	case record.Request == nil || record.Request.Digest != d.Proposals.Digest:
		d.ask(record, false)
	case record.isAsking() && !record.Request.Taken && record.Ready != before.Ready:
		d.ask(record, record.Request.Afresh)
	}
}

// AwaitsTrust reports whether a pull request's reviews decide if its checks may run.
func (s State) AwaitsTrust(pull forge.PullRequest) bool {
	return pull.Fork && s.Proposals.Named(forge.Name(pull.Number)) != nil
}

// JudgeTrust reports the reviews of a pull request from a fork.
type JudgeTrust struct{ Dossier forge.Dossier }

func (c JudgeTrust) decide(d *decision) error {
	if record := d.Proposals.Named(forge.Name(c.Dossier.Pull.Number)); record != nil && record.Head == c.Dossier.Pull.Head {
		facts := record.ProposalFacts
		facts.Trusted = c.Dossier.IsTrusted()
		d.propose(facts)
	}
	return nil
}

func (s State) openProposal(typed string) (*Proposal, error) {
	if record := s.Proposals.Named(s.ChangeName(typed)); record != nil {
		return record, nil
	}
	return nil, fault.New(fault.NotFound, "the queue %s has no open proposal %q", s.Name, text.Clip(typed, 200)).
		Try("see those that it has noticed with: interlock proposal list %s", s.Name)
}

// MarkProposal moves a branch's requests to the lane of those that are ready, or out of it.
type MarkProposal struct {
	Change string
	Ready  bool
}

func (c MarkProposal) decide(d *decision) error {
	record, err := d.openProposal(c.Change)
	if err != nil {
		return err
	}
	if record.PullRequest != 0 {
		return fault.New(fault.FailedPrecondition, "%s is a pull request, which is ready unless it is a draft", record.Change).Try("change that on the forge")
	}
	facts := record.ProposalFacts
	facts.Ready = c.Ready
	d.propose(facts)
	return nil
}
