package reactors

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
)

// reconcileRestore finds what has happened on the remote since the backup that the queue was restored from.
func (r *reactor) reconcileRestore(ctx context.Context, state queue.State) error {
	report := queue.Reconcile{ItemCount: state.ItemCount}
	if err := r.heard(r.revokeLostPermits(ctx, state, &report)); err != nil {
		return err
	}
	var err error
	if report.Observation, err = r.observe(ctx, state, state.Watched()); err != nil {
		return err
	}
	tips, err := r.Git.Branches(ctx, state.Remote)
	if err == nil {
		report.Search = state.Search(report.Observation.Head, slices.Collect(maps.Values(tips)))
		report.Traces, err = r.Git.Recognize(ctx, state.Remote, report.Search)
	}
	if err := r.heard(err); err != nil {
		return err
	}
	r.due(time.Now().Add(r.PollInterval))
	_, err = r.record(ctx, "reconcile_restore", report)
	return err
}

// revokeLostPermits comes before the target is read, so that no push from before the restore can arrive after that.
func (r *reactor) revokeLostPermits(ctx context.Context, state queue.State, report *queue.Reconcile) (err error) {
	if report.OwnRefs, err = r.Git.OwnRefs(ctx, state.Remote); err != nil {
		return err
	}
	kept, err := r.Git.DeleteRefs(ctx, state.Remote, state.PermitsAmong(report.OwnRefs))
	report.KeptPermits = len(kept)
	return err
}
