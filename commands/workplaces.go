package commands

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/eventstore"
)

// A workplace is a stream that runners take work from, as it stood at one moment, and the way to tell it of claims.
// All else about runners is the same for every kind.
type workplace interface {
	work.Ledger
	tenant() string
	// claim returns the workplace as it stands afterwards, where the lease has a job unless another runner was quicker.
	claim(ctx context.Context, actor string, claim work.Claim, runner work.Profile) (workplace, error)
	finish(ctx context.Context, actor, lease string, result work.Result) error
	abandon(ctx context.Context, actor, cause, lease, detail string) error
	// complete adds to a job what is not in the state.
	complete(ctx context.Context, job work.Job) (work.Job, error)
}

// workplaces returns those at hand, and for each kind a channel that is closed when any of it changes.
func (s *Service) workplaces() (all []workplace, changed [2]<-chan struct{}) {
	queues, queueChanged := s.queues.cached()
	repositories, repositoryChanged := s.repositories.cached()
	for _, version := range queues {
		all = append(all, checks{&version.State, s})
	}
	for _, version := range repositories {
		all = append(all, pipelineRuns{&version.State, s})
	}
	return all, [2]<-chan struct{}{queueChanged, repositoryChanged}
}

// checks is a queue as a workplace.
type checks struct {
	*queue.State
	service *Service
}

func (c checks) tenant() string { return c.Tenant }

func (c checks) decide(ctx context.Context, actor, cause string, command queue.Command) (workplace, error) {
	outcome, err := c.service.decide(ctx, asActor(c.Tenant, actor), c.Name, cause, command)
	return checks{&outcome.State, c.service}, err
}

func (c checks) claim(ctx context.Context, actor string, claim work.Claim, runner work.Profile) (workplace, error) {
	return c.decide(ctx, actor, "claim_check", queue.ClaimCheck{Lease: claim.Lease, Runner: runner.Name, Labels: runner.Labels})
}

func (c checks) finish(ctx context.Context, actor, lease string, result work.Result) error {
	_, err := c.decide(ctx, actor, "finish_check", queue.FinishCheck{Lease: lease, Result: result})
	return err
}

func (c checks) abandon(ctx context.Context, actor, cause, lease, detail string) error {
	_, err := c.decide(ctx, actor, cause, queue.AbandonCheck{Lease: lease, Detail: detail})
	return err
}

func (checks) complete(_ context.Context, job work.Job) (work.Job, error) { return job, nil }

// pipelineRuns is a repository as a workplace.
type pipelineRuns struct {
	*repository.State
	service *Service
}

func (p pipelineRuns) tenant() string { return p.Tenant }

func (p pipelineRuns) decide(ctx context.Context, actor, cause string, command repository.Command) (workplace, error) {
	outcome, err := p.service.decideRepository(ctx, asActor(p.Tenant, actor), p.Key, cause, command)
	return pipelineRuns{&outcome.State, p.service}, err
}

func (p pipelineRuns) claim(ctx context.Context, actor string, claim work.Claim, runner work.Profile) (workplace, error) {
	return p.decide(ctx, actor, "claim_run", repository.ClaimRun{Queue: claim.Queue, Lease: claim.Lease, Runner: runner})
}

func (p pipelineRuns) finish(ctx context.Context, actor, lease string, result work.Result) error {
	_, err := p.decide(ctx, actor, "finish_run", repository.FinishRun{Lease: lease, Result: result})
	return err
}

func (p pipelineRuns) abandon(ctx context.Context, actor, cause, lease, detail string) error {
	_, err := p.decide(ctx, actor, cause, repository.AbandonRun{Lease: lease, Detail: detail})
	return err
}

// complete gives a run the event that started it, as a webhook would get it.
func (p pipelineRuns) complete(ctx context.Context, job work.Job) (work.Job, error) {
	trigger := p.Leased(job.Lease).Trigger
	if trigger.Event == "" {
		return job, nil
	}
	stream, envelope := p.Stream(), webhook.Envelope{Repo: &p.URL}
	if trigger.InQueue {
		stream, envelope.Queue = claimedQueue(job.Claim).Stream(), &job.Queue
	}
	for stored, err := range p.service.ports.Log.ReadStream(ctx, stream, eventstore.Revision(trigger.Revision-1)) {
		var header eventstore.Header
		if err == nil {
			header, err = eventstore.Open(stored)
		}
		if err != nil {
			return job, classify(err)
		}
		envelope.ID, envelope.Event, envelope.Payload, envelope.Position = stored.ID.String(), stored.Type, stored.Data, stored.Position.String()
		envelope.At, envelope.Actor, envelope.Cause = header.At, header.Actor, header.Cause
		job.Run.Envelope, err = json.Marshal(envelope)
		return job, err
	}
	return job, fmt.Errorf("the log lacks event %d of %s, which started a run", trigger.Revision, stream)
}
