package reactors

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// build makes the planned candidate. Meanwhile it looks at the remote, so that no CI is spent on one already stale.
func (r *reactor) build(ctx context.Context, state queue.State, plan queue.Plan) (err error) {
	ctx, span := r.trace(ctx, "build candidate")
	defer span.End()
	building, stop := context.WithCancel(ctx)
	defer stop()
	var looking conc.WaitGroup
	defer looking.Wait()
	var permitted bool
	looking.Go(func() {
		var latest queue.State
		latest, err = r.reconcile(ctx, state, itemsOf(state, plan.Items))
		if permitted = err == nil && latest.Permits(plan); !permitted {
			stop()
		}
	})
	began := time.Now()
	report, failure := state.Follow(plan, func(recipe repo.Recipe) (repo.Build, error) { return r.Git.Build(building, state.Remote, recipe) })
	took := time.Since(began)
	if looking.Wait(); !permitted {
		return err
	} else if failure != nil {
		return remoteError{failure}
	}
	r.Built(r.key, took)
	report.IncidentID = uuid.NewString()
	_, err = r.record(ctx, "build_candidate", report)
	return err
}

// discard gives up a candidate whose commit neither the mirror nor the remote has, so that it is built again.
func (r *reactor) discard(ctx context.Context, cause string, candidate *queue.Candidate) error {
	_, err := r.record(ctx, cause, queue.DiscardCandidate{Candidate: candidate.ID, Attempt: candidate.Attempt})
	return err
}

// removeLeftovers deletes the refs of candidates that finished a grace period ago. It is housekeeping: a failure
// is tried again later, and holds up nothing.
func (r *reactor) removeLeftovers(ctx context.Context, state queue.State) {
	expired := state.ExpiredLeftovers(time.Now())
	if len(expired) == 0 || !r.due(r.leftoversDueAt) {
		return
	}
	var refs []string
	for _, leftover := range expired {
		refs = append(refs, leftover.Refs...)
	}
	kept, err := r.Git.DeleteRefs(ctx, state.Remote, refs)
	if err == nil {
		_, err = r.record(ctx, "remove_branches", queue.RecordRemoval{Leftovers: expired, Kept: kept})
	}
	if err != nil && ctx.Err() == nil {
		r.logger.Warn("old candidate branches were not removed", "error", err)
		r.leftoversDueAt = time.Now().Add(idlePollFactor * r.PollInterval)
	}
}
