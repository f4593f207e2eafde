package queue

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/policy"
)

// changeProposal replaces an open proposal with an edited copy. The copy has a request of its own.
func (f *folding) changeProposal(change string, edit func(*Proposal)) {
	old := f.Proposals.Named(change)
	if old == nil {
		panic(fmt.Sprintf("the proposal %s is not open", change))
	}
	record := *old
	if old.Request != nil {
		record.Request = new(*old.Request)
		record.Request.Evidence = slices.Clone(old.Request.Evidence)
	}
	edit(&record)
	f.putProposal(old, &record)
}

func (f *folding) putProposal(old, record *Proposal) {
	p := &f.Proposals
	record.UpdatedAt, f.Touched.Proposals = f.At, append(f.Touched.Proposals, record)
	if old.isAsking() {
		p.Lanes, p.Taken = p.Lanes.Without(old.place()), p.Taken.Without(old.place())
	}
	if record.isAsking() {
		if p.Lanes = p.Lanes.With(record.place(), record.Change); record.Request.Taken {
			p.Taken = p.Taken.With(record.place(), record.Change)
		}
	}
	if p.Open = p.Open.With(record.Change, record); !record.ClosedAt.IsZero() {
		p.Open = p.Open.Without(record.Change)
	}
}

// place sorts requests by lane, and then by age.
func (r *Proposal) place() string {
	return keyed.Ordinal(int64(r.Urgency())) + keyed.Ordinal(int64(r.Request.Attempt))
}

func (f *folding) endRequest(record *Proposal) {
	if record.Request == nil {
		return
	}
	record.Request.Ended = true
	for i := range record.Request.Evidence {
		record.Request.Evidence[i].cancelIfOpen(f.At)
	}
}

func (e ProposalWasOpened) fold(f *folding) {
	f.Proposals.Count++
	f.Proposals.Version++
	f.putProposal(nil, &Proposal{ProposalFacts: e.ProposalFacts, Number: f.Proposals.Count, Version: f.Proposals.Version, OpenedAt: f.At})
}

func (e ProposalWasUpdated) fold(f *folding) {
	f.Proposals.Version++
	f.changeProposal(e.Change, func(r *Proposal) {
		if e.Head != r.Head || !e.Trusted && r.isAsking() {
			r.Request = nil
		}
		r.ProposalFacts, r.Version = e.ProposalFacts, f.Proposals.Version
	})
}

func (e ProposalWasClosed) fold(f *folding) { f.closeProposal(e.Change) }

func (f *folding) closeProposal(change string) {
	f.changeProposal(change, func(r *Proposal) {
		f.endRequest(r)
		r.ClosedAt = f.At
	})
}

func (e ProposalRequested) fold(f *folding) {
	f.Proposals.RequestCount = e.Attempt
	f.changeProposal(e.Change, func(r *Proposal) {
		r.Request = &ProposalRequest{Attempt: e.Attempt, Digest: e.Digest, Afresh: e.Afresh, At: f.At}
	})
}

func (e ProposalPrepared) fold(f *folding) {
	checks := f.Policy.Proposals.Checks
	f.changeProposal(e.Change, func(r *Proposal) {
		r.Request.Base, r.Request.Commit = e.Base, e.Commit
		for _, name := range e.Checks {
			definition := checks[slices.IndexFunc(checks, func(c policy.Check) bool { return c.Name == name })]
			run := Run{Proposal: e.Change, Attempt: e.Attempt, Check: name}
			r.Request.Evidence = append(r.Request.Evidence, Evidence{Run: run, Definition: definition, Status: CheckPending})
		}
	})
}

func (f *folding) changeProposalEvidence(run Run, edit func(*Evidence)) {
	f.changeProposal(run.Proposal, func(r *Proposal) {
		edit(&r.Request.Evidence[slices.IndexFunc(r.Request.Evidence, func(e Evidence) bool { return e.Check == run.Check })])
		r.Request.Taken = true
	})
}

func (e ProposalRequestDropped) fold(f *folding) {
	f.changeProposal(e.Change, func(r *Proposal) {
		r.Request.Ended, r.Request.Evidence, r.Verdict = true, nil, e.Verdict
	})
}

func (e ProposalJudged) fold(f *folding) {
	f.changeProposal(e.Change, func(r *Proposal) {
		f.endRequest(r)
		r.Verdict = &e.ProposalVerdict
	})
	// The other verdicts say more of the target or the runners than of the head.
	if e.State == ProposalPassed || e.State == ProposalFailed {
		f.Proposals.Judged = f.Proposals.Judged.With(e.Head, e.ProposalVerdict, verdictsRemembered)
	}
}
