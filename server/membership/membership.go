// Package membership keeps a server's lease among the replicas that share its database, and its view of theirs.
//
// The view only decides who tries what. Safety never rests on it: a queue's owner is fenced by the epoch in its stream.
package membership

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/replica"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/storage"
)

// DefaultLease is how long a replica counts as live after its last renewal.
const DefaultLease = 5 * time.Second

const renewalsPerLease = 5

// Options are what a Roster works with.
type Options struct {
	Self   replica.Member
	Lease  time.Duration
	Leases *storage.Replicas
	// Keys and Runners give those of Self's fields that change.
	Keys    func() string
	Runners func() []work.Presence
	// Fit, unless nil, says why the replica could not work for a queue now. It then lets its lease lapse.
	Fit    func(context.Context) error
	Logger *slog.Logger
}

// Roster is one replica's lease and view.
type Roster struct {
	ports Options
	// turn admits one renewal at a time, and guards the two times.
	turn chan struct{}
	// renewedAt is when the last renewal to succeed began. Until doubtedUntil, no replica is taken to have gone.
	renewedAt, doubtedUntil time.Time

	mu      sync.Mutex
	live    replica.Members
	changed chan struct{}
	// fitAt is when Fit last had no objection.
	fitAt time.Time
}

// Join takes a lease. The caller holds its data folder's lock, so whatever ran there before is known to have ended.
func Join(ctx context.Context, options Options) (*Roster, error) {
	others, err := options.Leases.End(ctx, options.Self.Instance)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		if other.Version != options.Self.Version {
			return nil, fault.New(fault.FailedPrecondition, "the replica %s on %s runs the release %s, and this is %s", other.ID, other.Host, other.Version, options.Self.Version).
				Try("to change the release, stop every replica first")
		}
		if other.Keys != options.Keys() {
			return nil, fault.New(fault.FailedPrecondition, "the replica %s on %s is using this database with other keys", other.ID, other.Host).
				Try("copy its secret.key and audit.key to a folder here, and name that with --keys")
		}
	}
	r := &Roster{ports: options, turn: make(chan struct{}, 1), changed: make(chan struct{}), fitAt: time.Now()}
	_, err = r.Confirm(ctx)
	return r, err
}

// Leave ends the lease, so that the others need not wait for it to lapse.
func (r *Roster) Leave(ctx context.Context) error {
	_, err := r.ports.Leases.End(ctx, r.ports.Self.Instance)
	return err
}

// Self is this replica.
func (r *Roster) Self() replica.Identity { return r.ports.Self.Identity }

// Live returns the latest view, and a channel that is closed when a replica has come or gone.
func (r *Roster) Live() (replica.Members, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.live, r.changed
}

// Confirm returns a view that was read after the call. Callers who wait together share one.
func (r *Roster) Confirm(ctx context.Context) (replica.Members, error) {
	asked := time.Now()
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !r.renewedAt.After(asked) {
		if err := r.renew(ctx); err != nil {
			return nil, err
		}
	}
	live, _ := r.Live()
	return live, nil
}

func (r *Roster) renew(ctx context.Context) error {
	// One that is fit again must not take a queue over while the others still think it gone.
	if r.leaseLeft() <= 0 {
		_ = r.checkFit(ctx) // If it is not, its lease stays lapsed.
	}
	began, self, lease := time.Now(), r.ports.Self, r.ports.Lease
	self.Keys, self.Runners = r.ports.Keys(), r.ports.Runners()
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	live, err := r.ports.Leases.Renew(ctx, self, r.leaseLeft())
	if err != nil {
		return err
	}
	// What kept this replica from renewing, such as a restart of the database, may have kept the others from it too.
	if time.Since(r.renewedAt) > lease*3/renewalsPerLease {
		r.doubtedUntil = time.Now().Add(lease * 2 / renewalsPerLease)
	}
	r.renewedAt = began

	r.mu.Lock()
	defer r.mu.Unlock()
	gone := slices.DeleteFunc(slices.Clone(r.live), func(known replica.Member) bool { return live.Has(known.ID) })
	if time.Now().Before(r.doubtedUntil) {
		live, gone = append(live, gone...), nil
	}
	if len(gone) > 0 || len(live) != len(r.live) {
		close(r.changed)
		r.changed = make(chan struct{})
	}
	r.live = live
	return nil
}

// leaseLeft keeps a replica that is not fit from staying live by its calls of Confirm, as when it tries to take a queue over.
func (r *Roster) leaseLeft() time.Duration {
	if r.ports.Fit == nil {
		return r.ports.Lease
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ports.Lease - time.Since(r.fitAt)
}

// Run renews the lease until ctx ends.
func (r *Roster) Run(ctx context.Context) {
	ticker := time.NewTicker(r.ports.Lease / renewalsPerLease)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		err := r.checkFit(ctx)
		if err == nil {
			_, err = r.Confirm(ctx)
		}
		if err != nil && !failing && ctx.Err() == nil {
			r.ports.Logger.Warn("the replica's lease cannot be renewed, so another may take its queues over", "error", err)
		}
		failing = err != nil
	}
}

func (r *Roster) checkFit(ctx context.Context) error {
	if r.ports.Fit == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.ports.Lease)
	defer cancel()
	if err := r.ports.Fit(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fitAt = time.Now()
	return nil
}

// WhileChosen runs work whenever this replica is the one for a duty, until ctx ends. Around a change two may run it at once.
func (r *Roster) WhileChosen(ctx context.Context, duty string, work func(context.Context)) {
	await := func(chosen bool) {
		for live, changed := r.Live(); (live.Choose(duty) == r.Self().ID) != chosen && ctx.Err() == nil; live, changed = r.Live() {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
	for await(true); ctx.Err() == nil; await(true) {
		working, stop := context.WithCancel(ctx)
		var worker conc.WaitGroup
		worker.Go(func() {
			await(false)
			stop()
		})
		work(working)
		worker.Wait()
	}
}
