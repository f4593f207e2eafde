package queue

import (
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

func (d *decision) ask(record *Proposal, afresh bool) {
	if record.Trusted && d.Proposals.Digest != "" {
		d.emit(ProposalRequested{RequestOf{record.Change, d.Proposals.RequestCount + 1}, record.Head, d.Proposals.Digest, afresh})
	}
}

// CheckProposal runs a proposal's checks again, against the target as it is now. A request that will do so is left to it.
type CheckProposal struct{ Change string }

func (c CheckProposal) decide(d *decision) error {
	record, err := d.openProposal(c.Change)
	switch {
	case err != nil:
		return err
	case d.Proposals.Digest == "":
		return fault.New(fault.FailedPrecondition, "the queue %s has no proposal checks", d.Name).Try("add proposals.checks to its policy")
	case !record.Trusted:
		return fault.New(fault.FailedPrecondition, "%s comes from a fork, and no writer has approved the revision %s", record.Change, record.Head.Short())
	}
	d.askAfresh(record)
	return nil
}

func (d *decision) askAfresh(record *Proposal) {
	if !record.isAsking() || d.isMoot(record) {
		d.ask(record, true)
	}
}

// NextProposalMerge returns the first proposal in the lanes whose head has yet to be merged with the target.
func (s State) NextProposalMerge() (*Proposal, bool) {
	for record := range s.Proposals.listed(s.Proposals.Lanes) {
		if record.Request.Commit == "" && s.checksProposal(record.Change) {
			return record, true
		}
	}
	return nil, false
}

// Recipe merges the proposal's head with a commit of the target. It gives the same commit wherever it is followed.
func (r *Proposal) Recipe(base repo.CommitID) repo.Recipe {
	return repo.Recipe{Base: base, Onto: base, Steps: []repo.StepRecipe{{
		Change: r.Change, Revision: r.Head, Strategy: repo.Merge, Message: "Merge " + r.Change + " to check it", At: r.Request.At.UTC().Truncate(time.Second),
	}}}
}

// RecordProposalMerge reports what git made of that recipe.
type RecordProposalMerge struct {
	RequestOf
	Base  repo.CommitID
	Build repo.Build
	// Missing, instead of Build, says which commit is nowhere to be found.
	Missing string
}

func (c RecordProposalMerge) decide(d *decision) error {
	record := d.Proposals.Named(c.Change)
	if !record.isAsking() || record.Request.Attempt != c.Attempt || record.Request.Commit != "" {
		return nil
	}
	switch obstacle := c.Build.Obstacle; {
	case record.Request.Digest != d.Proposals.Digest:
		d.drop(record)
	case c.Missing != "":
		d.giveVerdict(record, ProposalInconclusive, c.Base, c.Missing)
	case obstacle != nil:
		why, _ := d.explainObstacle(*obstacle, repo.Merge, d.Remote.Target)
		state := ProposalInconclusive
		switch obstacle.Kind {
		case repo.Conflict:
			state = ProposalConflicts
		case repo.NothingToLand:
			state = ProposalNothingToLand
		}
		d.giveVerdict(record, state, c.Base, why.Detail)
	case len(d.Policy.Proposals.For(c.Build.Paths)) == 0:
		d.giveVerdict(record, ProposalPassed, c.Base, "no check's paths match the files that it changes")
	default:
		d.emit(ProposalPrepared{c.RequestOf, c.Base, c.Build.Steps[0].Commit, checkNames(d.Policy.Proposals.For(c.Build.Paths))})
	}
	return nil
}

// isMoot reports whether running a request would tell nothing new, or nothing that the policy asks.
func (s State) isMoot(record *Proposal) bool {
	verdict, judged := s.Proposals.Judged.Get(record.Head)
	request := record.Request
	return request.Digest != s.Proposals.Digest || judged && verdict.Digest == request.Digest && !request.Afresh && !request.Taken
}

func (d *decision) drop(record *Proposal) {
	dropped := ProposalRequestDropped{RequestOf: record.subject()}
	if verdict, judged := d.Proposals.Judged.Get(record.Head); judged && verdict.Digest == d.Proposals.Digest {
		dropped.Verdict = &verdict
	}
	d.emit(dropped)
	d.propose(record.ProposalFacts)
	d.restateChange(record.Change)
}

func (d *decision) giveVerdict(record *Proposal, state ProposalState, base repo.CommitID, detail string) {
	d.emit(ProposalJudged{record.subject(), record.PullRequest, record.Ref, ProposalVerdict{state, record.Head, base, record.Request.Digest, clip(detail)}})
	d.restateChange(record.Change)
}

// judgeProposals waits for every check of a request, since its author wants to hear of each failure at once.
func (d *decision) judgeProposals() {
	for record := range d.Proposals.listed(d.Proposals.Taken) {
		evidence := record.Request.Evidence
		if slices.ContainsFunc(evidence, func(e Evidence) bool { return e.Status.IsOpen() }) {
			continue
		}
		state := ProposalPassed
		var problems []string
		for _, e := range evidence {
			if e.IsGreen() {
				continue
			}
			if problems = append(problems, e.outcome()); e.blamesTheChange() {
				state = ProposalFailed
			} else if state == ProposalPassed {
				state = ProposalInconclusive
			}
		}
		d.giveVerdict(record, state, record.Request.Base, strings.Join(problems, "; "))
	}
}

func (d *decision) expireRequests() {
	for record := range d.Proposals.listed(d.Proposals.Lanes) {
		if expiry, waits := record.expiry(); waits && !d.At.Before(expiry) && d.hasRoom() {
			d.giveVerdict(record, ProposalExpired, record.Request.Base, "no runner took them within 7 days")
		}
	}
}
