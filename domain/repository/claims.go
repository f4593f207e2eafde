package repository

import (
	"fmt"
	"iter"

	"github.com/interlock-mq/interlock/domain/work"
)

// claimable yields the runs that a runner may take, oldest first. Those of one pipeline for one ref go one at a time
// and in order, so that an older deployment never follows a newer one.
func (s State) claimable() iter.Seq[*Run] {
	type line struct {
		PipelineOf
		ref string
	}
	return func(yield func(*Run) bool) {
		taken, held := map[line]bool{}, map[line]bool{}
		for _, run := range s.Runs.All() {
			if run.State == RunIsRunning {
				taken[line{run.PipelineOf, run.Ref}] = true
			}
		}
		for _, run := range s.Runs.All() {
			in := line{run.PipelineOf, run.Ref}
			held[in] = held[in] || run.State == RunIsHeld
			if taken[in] || held[in] && run.Source == ByEvent {
				continue
			}
			if taken[in] = true; !yield(run) {
				return
			}
		}
	}
}

// Requests yields the repository's part of the lanes.
func (s State) Requests() iter.Seq[work.Request] {
	return func(yield func(work.Request) bool) {
		for run := range s.claimable() {
			request := work.Request{
				Tenant: s.Tenant, Queue: run.Queue, Urgency: work.ForOther, Check: run.Pipeline, Labels: run.Definition.Labels,
				Commit: run.Commit, Subject: fmt.Sprintf("pipeline run %d", run.Run), Since: run.RequestedAt,
			}
			if !yield(request) {
				return
			}
		}
	}
}

// Holds lists the runs that runners have.
func (s State) Holds() (holds []work.Hold) {
	for _, run := range s.Runs.All() {
		if run.State == RunIsRunning {
			holds = append(holds, work.Hold{Lease: run.Lease, Holder: run.Holder, Since: run.StartedAt})
		}
	}
	return holds
}

// Leased returns the run that a lease was granted for, or nil once that is over.
func (s State) Leased(lease string) *Run {
	for _, run := range s.Runs.All() {
		if run.State == RunIsRunning && run.Lease == lease {
			return run
		}
	}
	return nil
}

// Job describes the run that a lease was granted for, except for its event's envelope, which is in the log.
func (s State) Job(lease string) (work.Job, bool) {
	run := s.Leased(lease)
	if run == nil {
		return work.Job{}, false
	}
	return work.Job{
		Claim: work.Claim{Tenant: s.Tenant, Queue: run.Queue, Lease: lease},
		Check: run.Pipeline, Command: run.Definition.Script(), Timeout: run.Definition.Timeout.Std(),
		Repository: s.Identity, Target: run.Target, Commit: run.Commit, Base: run.Base,
		Run: &work.Run{Number: run.Run, Source: string(run.Source), Actor: run.RequestedBy, Ref: run.Ref, Event: run.Trigger.Event, Inputs: run.Inputs},
	}, true
}

// ClaimRun hands the first of a queue's runs that its labels suit, if there is one, to the runner who is the actor.
type ClaimRun struct {
	Queue, Lease string
	Runner       work.Profile
}

func (c ClaimRun) decide(d *decision) error {
	// A lease that served one delivery must not get another, or a resent result would answer for both.
	for _, run := range d.Runs.All() {
		if run.Lease == c.Lease && run.State == RunIsRunning {
			return nil
		} else if run.Lease == c.Lease {
			return work.ErrClaimOver
		}
	}
	for run := range d.claimable() {
		if run.Queue == c.Queue && work.Suits(c.Runner.Labels, run.Definition.Labels) {
			d.emit(RunStarted{run.RunOf, c.Runner.Name, c.Lease})
			break
		}
	}
	return nil
}

// FinishRun is a runner's result.
type FinishRun struct {
	Lease  string
	Result work.Result
}

func (c FinishRun) decide(d *decision) error {
	run := d.Leased(c.Lease)
	if run == nil || run.Holder != d.Actor {
		return work.ErrClaimOver
	}
	if err := c.Result.Check(); err != nil {
		return err
	}
	d.finish(run, RunState(c.Result.Verdict), c.Result.Detail)
	return nil
}

// AbandonRun ends a claim that will bring no result. The run is delivered again, up to work.MaxDeliveries.
type AbandonRun struct{ Lease, Detail string }

func (c AbandonRun) decide(d *decision) error {
	switch run := d.Leased(c.Lease); {
	case run == nil:
	case run.Deliveries >= work.MaxDeliveries:
		d.finish(run, RunHasErrored, work.Undeliverable(run.Deliveries, c.Detail))
	default:
		d.emit(RunAbandoned{run.RunOf, clip(c.Detail)})
	}
	return nil
}
