package queue

import (
	"iter"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// claimable yields the checks that wait for a runner, the first to be taken first. Only a proposal's wait has a limit.
func (s State) claimable() iter.Seq2[Trial, Evidence] {
	return func(yield func(Trial, Evidence) bool) {
		for trial, evidence := range s.checksWith(s.Proposals.Lanes) {
			waits := evidence.Status == CheckPending && !evidence.Definition.External
			if waits && (s.tests(trial.Purpose) || s.checksProposal(evidence.Proposal)) && !yield(trial, evidence) {
				return
			}
		}
	}
}

// NextClaim returns the first check that waits for a runner.
func (s State) NextClaim() (Trial, Evidence, bool) {
	for trial, evidence := range s.claimable() {
		return trial, evidence, true
	}
	return Trial{}, Evidence{}, false
}

// Requests yields the queue's part of the lanes.
func (s State) Requests() iter.Seq[work.Request] {
	return func(yield func(work.Request) bool) {
		for trial, evidence := range s.claimable() {
			request := work.Request{
				Tenant: s.Tenant, Queue: s.Name, Urgency: trial.Urgency, Check: evidence.Check, Labels: evidence.Definition.Labels,
				Commit: trial.Commit, Subject: trial.subject(s.Remote.Target), Since: trial.Since,
			}
			if !yield(request) {
				return
			}
		}
	}
}

// Claims lists the checks that runners hold.
func (s State) Claims() []Evidence {
	var claims []Evidence
	for _, evidence := range s.checksWith(s.Proposals.Taken) {
		if evidence.Status == CheckRunning && evidence.Lease != "" {
			claims = append(claims, evidence)
		}
	}
	return claims
}

// Holds is Claims as any ledger has them.
func (s State) Holds() (holds []work.Hold) {
	for _, claim := range s.Claims() {
		holds = append(holds, work.Hold{Lease: claim.Lease, Holder: claim.Producer, Since: claim.StartedAt})
	}
	return holds
}

// Job describes the check that a lease was granted for.
func (s State) Job(lease string) (work.Job, bool) {
	trial, evidence, found := s.Leased(lease)
	if !found {
		return work.Job{}, false
	}
	job := work.Job{
		Claim: work.Claim{Tenant: s.Tenant, Queue: s.Name, Lease: lease},
		Check: evidence.Check, Command: evidence.Definition.Command, Timeout: evidence.Definition.Timeout.Std(),
		Candidate: string(evidence.Candidate), Proposal: evidence.Proposal, Attempt: evidence.Attempt, Branch: trial.Branch, Commit: trial.Commit,
		Repository: s.Repository, Target: s.Remote.Target, Base: trial.Base,
	}
	for _, step := range trial.Steps {
		job.Changes = append(job.Changes, work.Change{Name: step.Change, Revision: step.Revision})
	}
	return job, true
}

// RecipeOf returns what makes the commit of a proposal's check, which is on no remote.
func (s State) RecipeOf(lease string) (repo.Recipe, bool) {
	_, evidence, _ := s.Leased(lease)
	if record := s.Proposals.Named(evidence.Proposal); record != nil {
		return record.Recipe(record.Request.Base), true
	}
	return repo.Recipe{}, false
}

// AwaitsPublication reports whether a check's commit has yet to be pushed.
func (s State) AwaitsPublication(lease string) bool {
	trial, evidence, _ := s.Leased(lease)
	return evidence.Candidate != "" && trial.PublishedAt.IsZero()
}

// ClaimCheck hands the first check that its labels suit, if there is one, to the runner who is the actor.
type ClaimCheck struct {
	Lease string
	// Runner tells apart the runners that share a token.
	Runner string
	Labels []string
}

func (c ClaimCheck) decide(d *decision) error {
	if c.Lease == "" {
		return fault.New(fault.InvalidArgument, "a claim needs a lease")
	}
	// A lease that served one check must not get another, or a resent result would answer for both.
	for _, evidence := range d.checksWith(d.Proposals.Taken) {
		if evidence.Lease == c.Lease && evidence.Status == CheckRunning {
			return nil
		} else if evidence.Lease == c.Lease {
			return work.ErrClaimOver
		}
	}
	for _, evidence := range d.claimable() {
		if !work.Suits(c.Labels, evidence.Definition.Labels) {
			continue
		}
		// After a drop the runner chooses again, since the next in line may be another queue's.
		if record := d.Proposals.Named(evidence.Proposal); record != nil && d.isMoot(record) {
			d.drop(record)
		} else {
			d.emit(CheckStarted{Run: evidence.Run, Producer: d.Actor, Runner: c.Runner, Lease: c.Lease})
		}
		break
	}
	return nil
}

// FinishCheck is a runner's result.
type FinishCheck struct {
	Lease  string
	Result work.Result
}

func (c FinishCheck) decide(d *decision) error {
	_, evidence, held := d.Leased(c.Lease)
	if !held || evidence.Producer != d.Actor {
		return work.ErrClaimOver
	}
	if err := c.Result.Check(); err != nil {
		return err
	}
	d.emit(CheckFinished{Run: evidence.Run, Status: CheckStatus(c.Result.Verdict), Producer: d.Actor, Detail: clip(c.Result.Detail)})
	return nil
}

// AbandonCheck ends a claim that will bring no result. The check is delivered again, up to work.MaxDeliveries.
type AbandonCheck struct {
	Lease  string
	Detail string
}

func (c AbandonCheck) decide(d *decision) error {
	switch _, evidence, held := d.Leased(c.Lease); {
	case !held:
	case evidence.Deliveries >= work.MaxDeliveries:
		detail := work.Undeliverable(evidence.Deliveries, clip(c.Detail))
		d.emit(CheckFinished{Run: evidence.Run, Status: CheckErrored, Detail: detail})
	default:
		d.emit(CheckAbandoned{evidence.Run, c.Lease, clip(c.Detail)})
	}
	return nil
}
