package commands

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
)

// Runner is the commands of one runner, wherever it runs.
type Runner struct {
	service *Service
	// tenant is empty for the server's own, which serves all.
	tenant, actor string
	profile       work.Profile
}

// LocalRunner returns the commands of the server's own runner.
func (s *Service) LocalRunner(actor string, profile work.Profile) Runner {
	return Runner{service: s, actor: actor, profile: profile}
}

// RemoteRunner returns the commands of a runner that has shown a token.
func (s *Service) RemoteRunner(caller access.Caller, profile work.Profile) (Runner, error) {
	return Runner{s, caller.Tenant, caller.Actor, profile}, cmp.Or(caller.Require(access.RunChecks), profile.Check())
}

func claimedQueue(claim work.Claim) queue.Key {
	return queue.Key{Tenant: claim.Tenant, Name: claim.Queue}
}

func (r Runner) decide(ctx context.Context, key queue.Key, cause string, command queue.Command) (QueueOutcome, error) {
	return r.service.decide(ctx, Request{Caller: access.Caller{Tenant: key.Tenant, Actor: r.actor}}, key.Name, cause, command)
}

func (s *Service) endLease(ctx context.Context, lease string) {
	if err := s.ports.Leases.End(ctx, lease); err != nil && ctx.Err() == nil {
		s.ports.Logger.Warn("a lease was left to lapse", "error", err)
	}
}

// Holding returns the queue of a claim that this runner still holds, and a channel that is closed when it changes.
func (r Runner) Holding(ctx context.Context, claim work.Claim) (queue.State, <-chan struct{}, error) {
	if text.CheckName("queue", claim.Queue) != nil {
		return queue.State{}, nil, queue.ErrLeaseLost
	}
	state, changed, err := r.service.Watch(ctx, claimedQueue(claim))
	if _, evidence, held := state.Leased(claim.Lease); err == nil && (!held || evidence.Producer != r.actor) {
		err = queue.ErrLeaseLost
	}
	return state, changed, err
}

// Renew extends a claim's lease.
func (r Runner) Renew(ctx context.Context, claim work.Claim) error {
	if _, _, err := r.Holding(ctx, claim); err != nil {
		return err
	}
	return r.service.ports.Leases.Renew(ctx, claim.Lease, time.Now().Add(work.LeaseDuration))
}

// Watch returns nil as soon as a claim is over.
func (r Runner) Watch(ctx context.Context, claim work.Claim) error {
	defer r.service.fleet.attend(r, 1)()
	for held := false; ; held = true {
		_, changed, err := r.Holding(ctx, claim)
		if errors.Is(err, work.ErrLeaseLost) {
			// A lease that the runner never held may be another's.
			if held {
				r.service.endLease(ctx, claim.Lease)
			}
			return nil
		}
		// While the log is out of reach the claim stands as far as anyone knows.
		var again <-chan time.Time
		if err != nil {
			again = time.After(time.Second)
		}
		select {
		case <-changed:
		case <-again:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Write stores part of a run's output.
func (r Runner) Write(ctx context.Context, claim work.Claim, offset int64, output []byte) error {
	if _, _, err := r.Holding(ctx, claim); err != nil {
		return err
	}
	return r.service.ports.Output.Write(ctx, claim, offset, output)
}

// Report ends a claim with a result.
func (r Runner) Report(ctx context.Context, claim work.Claim, result work.Result) error {
	if _, _, err := r.Holding(ctx, claim); err != nil {
		return err
	}
	return r.end(ctx, claim, "finish_check", queue.FinishCheck{Lease: claim.Lease, Result: result})
}

// Release ends a claim without a result.
func (r Runner) Release(ctx context.Context, claim work.Claim) error {
	if _, _, err := r.Holding(ctx, claim); err != nil {
		return err
	}
	return r.end(ctx, claim, "release_check", queue.AbandonCheck{Lease: claim.Lease, Detail: "its runner was stopped"})
}

func (r Runner) end(ctx context.Context, claim work.Claim, cause string, command queue.Command) error {
	_, err := r.decide(ctx, claimedQueue(claim), cause, command)
	if err == nil {
		r.service.endLease(ctx, claim.Lease)
	}
	return err
}

// ExpireClaims takes back the checks of a queue whose leases have lapsed, or whose runner is known to be gone.
func (s *Service) ExpireClaims(ctx context.Context, state queue.State, gone func(queue.Evidence) bool) error {
	for _, claim := range state.Claims() {
		until, _, err := s.ports.Leases.Expiry(ctx, claim.Lease)
		if err != nil {
			return err
		}
		if time.Now().Before(until) && !gone(claim) {
			continue
		}
		abandon := queue.AbandonCheck{Lease: claim.Lease, Detail: "its runner stopped answering"}
		if _, err := s.Record(ctx, state.Key, "expire_claim", abandon); err != nil {
			return err
		}
		s.endLease(ctx, claim.Lease)
	}
	return nil
}
