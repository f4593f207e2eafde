package reactors

import (
	"context"
	"errors"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// maxBranchesPerPush is the most for which GitLab still calls webhooks, and a plain remote may be a GitLab too.
const maxBranchesPerPush = 3

const publishCause = "publish_candidate"

// publisher pushes candidates' branches while the reactor goes on. A forge takes a second or more over a push, and what
// is built meanwhile shares the next. No candidate is submitted before its push is on record, so none races its landing.
type publisher struct {
	pushing conc.WaitGroup
	// ended is nil unless a push is under way. It is closed when that has left its outcome in failure.
	ended   chan struct{}
	failure error
	// failed is set from a push that failed until one succeeds.
	failed bool
}

func (p *publisher) isBusy() bool { return p.ended != nil }

// isAiling reports whether the reactor should wait for the next push, so that nothing else passes for a sign of the remote's health.
func (p *publisher) isAiling(state queue.State) bool {
	_, due := state.NextPublication()
	return due && !p.isBusy() && (p.failed || state.Trouble != nil)
}

// collect takes note of a push that has ended.
func (p *publisher) collect() {
	select {
	case <-p.ended:
		p.ended, p.failed = nil, p.failure != nil
	default:
	}
}

func (r *reactor) startPublishing(ctx context.Context, state queue.State) {
	p := &r.publisher
	if _, wanted := state.NextPublication(); !wanted && !p.isBusy() {
		// A failure is no news once nothing waits for a push.
		p.failure = nil
		return
	}
	if p.isBusy() || p.isAiling(state) {
		return
	}
	due := r.publicationsDue(state)
	if len(due) == 0 {
		return
	}
	ended := make(chan struct{})
	p.ended = ended
	p.pushing.Go(func() {
		defer close(ended)
		p.failure = apart(func() error { return r.pushBranches(ctx, state.Remote, due) })
	})
}

// publishInTurn reports the failure of the last push, or else waits for the next.
func (r *reactor) publishInTurn(ctx context.Context, state queue.State) (err error) {
	p := &r.publisher
	if err, p.failure = p.failure, nil; err != nil {
		return err
	}
	if due := r.publicationsDue(state); len(due) > 0 {
		err = r.pushBranches(ctx, state.Remote, due)
		p.failed, r.answered = err != nil, err == nil
	}
	return err
}

func (r *reactor) publicationsDue(state queue.State) (due []*queue.Candidate) {
	for _, candidate := range state.Unpublished() {
		if len(due) < maxBranchesPerPush && r.due(state.OfferNotBefore(candidate.Publication().Branch)) {
			due = append(due, candidate)
		}
	}
	return due
}

// pushBranches uses nothing of the reactor that changes.
func (r *reactor) pushBranches(ctx context.Context, remote repo.Remote, candidates []*queue.Candidate) (err error) {
	together := false
	if len(candidates) > 1 {
		publications := make([]repo.Publication, len(candidates))
		for i, candidate := range candidates {
			publications[i] = candidate.Publication()
		}
		if together, err = r.Git.PublishTogether(ctx, remote, publications); err != nil && !errors.Is(err, repo.ErrMissingCommit) {
			return remoteError{err}
		}
	}
	if !together {
		return r.pushSingly(ctx, candidates)
	}
	for _, candidate := range candidates {
		report := queue.RecordPublication{Candidate: candidate.ID, Publication: candidate.Publication(), Published: repo.Published{Permitted: candidate.Permit != ""}}
		if _, err := r.record(ctx, publishCause, report); err != nil {
			return err
		}
	}
	return nil
}

// pushSingly asks before each push whether it is still wanted, since a freeze or a removal may have come during the last.
func (r *reactor) pushSingly(ctx context.Context, candidates []*queue.Candidate) error {
	for _, candidate := range candidates {
		report := queue.RecordPublication{Candidate: candidate.ID, Publication: candidate.Publication()}
		state, _, err := r.Commands.Watch(ctx, r.key)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(state.Unpublished(), func(c *queue.Candidate) bool { return c.Publication() == report.Publication }) {
			continue
		}
		switch report.Published, err = r.Git.Publish(ctx, state.Remote, report.Publication); {
		case errors.Is(err, repo.ErrMissingCommit):
			err = r.discard(ctx, publishCause, candidate)
		case err != nil:
			err = remoteError{err}
		default:
			_, err = r.record(ctx, publishCause, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
