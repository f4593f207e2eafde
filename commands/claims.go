package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
)

// Runner is the commands of one runner, wherever it runs.
type Runner struct {
	service *Service
	// tenant is empty for the server's own, which serves all.
	tenant, actor string
	profile       work.Profile
	// queues, unless nil, are the only ones that its token may run checks for.
	queues []string
}

// LocalRunnerPrefix starts the actor of a server's own runner. No token has a colon in its name, so none can speak as one.
const LocalRunnerPrefix = "runner:"

// LocalRunner returns the commands of the server's own runner.
func (s *Service) LocalRunner(actor string, profile work.Profile) Runner {
	return Runner{service: s, actor: actor, profile: profile}
}

// RemoteRunner returns the commands of a runner that has shown a token.
func (s *Service) RemoteRunner(caller access.Caller, profile work.Profile) (Runner, error) {
	runner := Runner{service: s, tenant: caller.Tenant, actor: caller.Actor, profile: profile}
	if !caller.Can(access.RunChecks) {
		runner.queues = caller.Queues(access.RunChecks)
	}
	return runner, cmp.Or(caller.RequireSomewhere(access.RunChecks), profile.Check())
}

func claimedQueue(claim work.Claim) queue.Key {
	return queue.Key{Tenant: claim.Tenant, Name: claim.Queue}
}

func (s *Service) endLease(ctx context.Context, lease string) {
	if err := s.ports.Leases.End(ctx, lease); err != nil && ctx.Err() == nil {
		s.ports.Logger.Warn("a lease was left to lapse", "error", err)
	}
}

// Holding is a claim that stands: its job, and where its source is.
type Holding struct {
	Job     work.Job
	Remote  repo.Remote
	place   workplace
	inQueue queue.Settings
}

// Holding finds a claim that this runner still holds. The channel is closed when that may have changed.
func (r Runner) Holding(ctx context.Context, claim work.Claim) (Holding, <-chan struct{}, error) {
	held, changed, err := r.holding(ctx, claim)
	if !errors.Is(err, work.ErrLeaseLost) || !held.inQueue.Exists() {
		return held, changed, err
	}
	// Another replica may have granted it a moment ago.
	_, err = r.service.queues.read(ctx, held.inQueue.Stream())
	if err == nil {
		_, err = r.service.repositories.read(ctx, repository.Of(held.inQueue).Stream())
	}
	if err != nil {
		return held, changed, err
	}
	return r.holding(ctx, claim)
}

func (r Runner) holding(ctx context.Context, claim work.Claim) (Holding, <-chan struct{}, error) {
	if text.CheckName("queue", claim.Queue) != nil {
		return Holding{}, nil, work.ErrClaimOver
	}
	q, changed, err := r.service.Watch(ctx, claimedQueue(claim))
	var place workplace = checks{&q, r.service}
	if err == nil && q.Exists() && !r.holds(place, claim.Lease) {
		var state repository.State
		state, changed, err = r.service.WatchRepository(ctx, repository.Of(q.Settings))
		place = pipelineRuns{&state, r.service}
	}
	job, _ := place.Job(claim.Lease)
	if err == nil && (job.Claim != claim || !r.holds(place, claim.Lease) || !r.serves(claim.Tenant, claim.Queue)) {
		err = work.ErrClaimOver
	}
	return Holding{job, q.Remote, place, q.Settings}, changed, err
}

func (r Runner) holds(place workplace, lease string) bool {
	return slices.ContainsFunc(place.Holds(), func(hold work.Hold) bool { return hold.Lease == lease && hold.Holder == r.actor })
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
		relent := r.loansChanged(ctx)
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
		case <-relent:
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
	return r.end(ctx, claim, func(place workplace) error { return place.finish(ctx, r.actor, claim.Lease, result) })
}

// Release ends a claim without a result.
func (r Runner) Release(ctx context.Context, claim work.Claim) error {
	return r.end(ctx, claim, func(place workplace) error {
		return place.abandon(ctx, r.actor, "release_check", claim.Lease, "its runner was stopped")
	})
}

func (r Runner) end(ctx context.Context, claim work.Claim, tell func(workplace) error) error {
	held, _, err := r.Holding(ctx, claim)
	if err == nil {
		err = tell(held.place)
	}
	if err == nil {
		r.service.endLease(ctx, claim.Lease)
	}
	return err
}

// ExpireClaims takes back the checks of a queue whose leases have lapsed, or whose runner is known to be gone.
func (s *Service) ExpireClaims(ctx context.Context, state queue.State) error {
	return s.expire(ctx, checks{&state, s})
}

// ExpireRuns is ExpireClaims for a repository's pipelines.
func (s *Service) ExpireRuns(ctx context.Context, state repository.State) error {
	return s.expire(ctx, pipelineRuns{&state, s})
}

func (s *Service) expire(ctx context.Context, place workplace) error {
	for _, hold := range place.Holds() {
		until, _, err := s.ports.Leases.Expiry(ctx, hold.Lease)
		if err != nil {
			return err
		}
		if time.Now().Before(until) && !s.isGone(ctx, hold) {
			continue
		}
		if err := place.abandon(ctx, access.SystemActor, "expire_claim", hold.Lease, "its runner stopped answering"); err != nil {
			return err
		}
		s.endLease(ctx, hold.Lease)
	}
	return nil
}
