package commands

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

// dispatcher lets one idle runner of each kind look for work at a time. The others cost nothing while they wait.
type dispatcher struct {
	mu    sync.Mutex
	kinds map[string]*runnerKind
	turns work.Turns
	// claiming is held from a look until its claim is recorded, or every kind would race for one request in the database.
	claiming *semaphore.Weighted
}

// runnerKind is the runners that could all take the same checks.
type runnerKind struct {
	looking chan struct{}
	waiting int
}

// takeTurn waits until the runner is the one of its kind that looks.
func (d *dispatcher) takeTurn(ctx context.Context, r Runner) (release func(), err error) {
	name := r.tenant + "/" + strings.Join(r.queues, "/") + " " + strings.Join(slices.Sorted(slices.Values(r.profile.Labels)), " ")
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
	defer r.Attend()()
	// A runner cannot choose its lease, and so cannot name another's.
	digest := sha256.Sum256([]byte(r.tenant + "\x00" + r.actor + "\x00" + key))
	lease := hex.EncodeToString(digest[:16])
	if place, job, held := r.service.leased(lease); held {
		if err := r.Renew(ctx, job.Claim); err != nil {
			return job, true, err
		}
		job, err = place.complete(ctx, job)
		return job, true, err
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
		relent := r.loansChanged(ctx)
		job, claimed, changed, err := r.look(ctx, lease)
		if claimed || err != nil {
			return job, claimed, err
		}
		select {
		case <-changed[0]:
		case <-changed[1]:
		case <-relent:
		case <-waiting.Done():
			return work.Job{}, false, ctx.Err()
		}
	}
}

// look claims the first request that suits the runner, if there is one. The channels say when to look again.
func (r Runner) look(ctx context.Context, lease string) (job work.Job, claimed bool, changed [2]<-chan struct{}, err error) {
	if err := r.service.dispatcher.claiming.Acquire(ctx, 1); err != nil {
		return job, false, changed, err
	}
	defer r.service.dispatcher.claiming.Release(1)
	all, changed := r.service.workplaces()
	for place, request := r.firstRequest(all); place != nil; place, request = r.firstRequest(all) {
		job, claimed, err = r.claimFrom(ctx, place, work.Claim{Tenant: request.Tenant, Queue: request.Queue, Lease: lease})
		if _, unusable := errors.AsType[unusableStream](err); !unusable {
			break
		}
		r.service.ports.Logger.Warn("a request cannot be claimed, and is passed over", "tenant", request.Tenant, "queue", request.Queue, "error", err)
		all = slices.DeleteFunc(all, func(other workplace) bool { return other == place })
	}
	return job, claimed, changed, err
}

// unusableStream is a claim's failure that recorded nothing and says nothing of other streams, so it must not starve them.
type unusableStream struct{ error }

func (e unusableStream) Unwrap() error { return e.error }

func (s *Service) leased(lease string) (workplace, work.Job, bool) {
	all, _ := s.workplaces()
	for _, place := range all {
		if job, held := place.Job(lease); held {
			return place, job, true
		}
	}
	return nil, work.Job{}, false
}

// firstRequest returns a nil workplace when nothing suits the runner.
func (r Runner) firstRequest(all []workplace) (where workplace, first work.Request) {
	r.service.dispatcher.mu.Lock()
	defer r.service.dispatcher.mu.Unlock()
	for _, place := range all {
		if !r.servesTenant(place.tenant()) {
			continue
		}
		for request := range place.Requests() {
			if work.Suits(r.profile.Labels, request.Labels) && r.servesQueue(request.Queue) {
				if (where == nil || r.service.dispatcher.turns.Compare(request, first) < 0) && r.hasRoomFor(request.Tenant) {
					where, first = place, request
				}
				break
			}
		}
	}
	return where, first
}

func (r Runner) claimFrom(ctx context.Context, place workplace, claim work.Claim) (work.Job, bool, error) {
	// The lease comes first, so that no claim is ever seen without one.
	if err := r.service.ports.Leases.Renew(ctx, claim.Lease, time.Now().Add(work.LeaseDuration)); err != nil {
		return work.Job{}, false, err
	}
	place, err := place.claim(ctx, r.actor, claim, r.profile)
	if errors.Is(err, work.ErrLeaseLost) {
		r.service.endLease(ctx, claim.Lease)
	} else if err != nil && ctx.Err() == nil && !fault.Is(err, fault.Unavailable) {
		err = unusableStream{err}
	}
	if err != nil {
		return work.Job{}, false, err
	}
	job, claimed := place.Job(claim.Lease)
	if !claimed {
		r.service.endLease(ctx, claim.Lease)
		return work.Job{}, false, nil
	}
	r.service.dispatcher.mu.Lock()
	r.service.dispatcher.turns.Served(claim.Tenant)
	r.service.dispatcher.mu.Unlock()
	job, err = place.complete(ctx, job)
	return job, true, err
}

// Requests lists what a tenant has waiting for a runner, in the order in which it would be taken.
func (s *Service) Requests(tenant string) (requests []work.Request) {
	all, _ := s.workplaces()
	for _, place := range all {
		if place.tenant() == tenant {
			requests = slices.AppendSeq(requests, place.Requests())
		}
	}
	slices.SortStableFunc(requests, new(work.Turns).Compare)
	return requests
}
