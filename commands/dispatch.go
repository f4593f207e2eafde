package commands

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/work"
)

// dispatcher lets one idle runner of each kind look for work at a time. The others cost nothing while they wait.
type dispatcher struct {
	mu    sync.Mutex
	kinds map[string]*runnerKind
	turns work.Turns
}

// runnerKind is the runners that could all take the same checks.
type runnerKind struct {
	looking chan struct{}
	waiting int
}

// takeTurn waits until the runner is the one of its kind that looks.
func (d *dispatcher) takeTurn(ctx context.Context, r Runner) (release func(), err error) {
	name := r.tenant + " " + strings.Join(slices.Sorted(slices.Values(r.profile.Labels)), " ")
	d.mu.Lock()
	if d.kinds[name] == nil {
		d.kinds[name] = &runnerKind{looking: make(chan struct{}, 1)}
	}
	kind := d.kinds[name]
	kind.waiting++
	d.mu.Unlock()
	leave := func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if kind.waiting--; kind.waiting == 0 {
			delete(d.kinds, name)
		}
	}
	select {
	case kind.looking <- struct{}{}:
		return func() {
			<-kind.looking
			leave()
		}, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}

// Claim waits for the first check in the lanes that the runner can take, until ctx ends or patience, unless 0, is over.
// Repeating it with the same key gives the same check for as long as the runner holds that.
func (r Runner) Claim(ctx context.Context, key string, patience time.Duration) (job work.Job, claimed bool, err error) {
	defer r.service.fleet.attend(r, 0)()
	// A runner cannot choose its lease, and so cannot name another's.
	digest := sha256.Sum256([]byte(r.tenant + "\x00" + r.actor + "\x00" + key))
	lease := hex.EncodeToString(digest[:16])
	if job, held := r.service.leased(lease); held {
		return job, true, r.Renew(ctx, job.Claim)
	}
	// Running out of patience must not cut a claim short that is being recorded.
	waiting, stop := ctx, func() {}
	if patience > 0 {
		waiting, stop = context.WithTimeout(ctx, patience)
	}
	defer stop()
	release, err := r.service.dispatcher.takeTurn(waiting, r)
	if err != nil {
		return work.Job{}, false, ctx.Err()
	}
	defer release()
	for {
		request, found, changed := r.firstRequest()
		if found {
			if job, claimed, err := r.claimFrom(ctx, queue.Key{Tenant: request.Tenant, Name: request.Queue}, lease); claimed || err != nil {
				return job, claimed, err
			}
		}
		select {
		case <-changed:
		case <-waiting.Done():
			return work.Job{}, false, ctx.Err()
		}
	}
}

func (s *Service) leased(lease string) (work.Job, bool) {
	versions, _ := s.queues.cached()
	for _, version := range versions {
		if job, held := version.State.Job(lease); held {
			return job, true
		}
	}
	return work.Job{}, false
}

func (r Runner) firstRequest() (first work.Request, found bool, changed <-chan struct{}) {
	versions, changed := r.service.queues.cached()
	r.service.dispatcher.mu.Lock()
	defer r.service.dispatcher.mu.Unlock()
	for _, version := range versions {
		if r.tenant != "" && version.State.Tenant != r.tenant {
			continue
		}
		for request := range version.State.Requests() {
			if work.Suits(r.profile.Labels, request.Labels) {
				if !found || r.service.dispatcher.turns.Compare(request, first) < 0 {
					first, found = request, true
				}
				break
			}
		}
	}
	return first, found, changed
}

func (r Runner) claimFrom(ctx context.Context, key queue.Key, lease string) (work.Job, bool, error) {
	// The lease comes first, so that no claim is ever seen without one.
	if err := r.service.ports.Leases.Renew(ctx, lease, time.Now().Add(work.LeaseDuration)); err != nil {
		return work.Job{}, false, err
	}
	outcome, err := r.decide(ctx, key, "claim_check", queue.ClaimCheck{Lease: lease, Runner: r.profile.Name, Labels: r.profile.Labels})
	job, claimed := outcome.State.Job(lease)
	if claimed {
		r.service.dispatcher.mu.Lock()
		defer r.service.dispatcher.mu.Unlock()
		r.service.dispatcher.turns.Served(key.Tenant)
	} else if err == nil {
		r.service.endLease(ctx, lease)
	}
	return job, claimed, err
}

// Requests lists the checks of a tenant that wait for a runner, in the order in which they would be taken.
func (s *Service) Requests(tenant string) (requests []work.Request) {
	versions, _ := s.queues.cached()
	for _, version := range versions {
		if version.State.Tenant == tenant {
			requests = slices.AppendSeq(requests, version.State.Requests())
		}
	}
	slices.SortStableFunc(requests, new(work.Turns).Compare)
	return requests
}
