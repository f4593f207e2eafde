package reactors

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// build makes the planned candidate, having looked at the remote so that no CI is spent on one already stale.
func (r *reactor) build(ctx context.Context, state queue.State, plan queue.Plan) error {
	ctx, span := r.trace(ctx, "build candidate")
	defer span.End()
	state, err := r.reconcile(ctx, state, itemsOf(state, plan.Items))
	if err != nil {
		return err
	}
	if !state.Permits(plan) {
		return nil
	}
	began := time.Now()
	report, err := state.Follow(plan, func(recipe repo.Recipe) (repo.Build, error) { return r.Git.Build(ctx, state.Remote, recipe) })
	if err != nil {
		return remoteError{err}
	}
	r.Built(r.key, time.Since(began))
	report.IncidentID = uuid.NewString()
	_, err = r.record(ctx, "build_candidate", report)
	return err
}

func (r *reactor) publish(ctx context.Context, state queue.State, candidate *queue.Candidate) error {
	publication := candidate.Publication()
	sleep(ctx, nil, state.OfferNotBefore(publication.Branch))
	published, err := r.Git.Publish(ctx, state.Remote, publication)
	if errors.Is(err, repo.ErrMissingCommit) {
		return r.discard(ctx, "publish_candidate", candidate)
	}
	if err := r.heard(err); err != nil {
		return err
	}
	_, err = r.record(ctx, "publish_candidate", queue.RecordPublication{Candidate: candidate.ID, Publication: publication, Published: published})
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
