package reactors

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

const validateCause = "validate_target"

// validate takes the next step of post-merge validation, and reports whether it took one. A failure is tried again
// later, and never holds up the merge queue.
func (r *reactor) validate(ctx context.Context, state queue.State) bool {
	if !r.due(r.validationDueAt) {
		return false
	}
	report, err := r.nextValidationStep(ctx, state)
	if err == nil && report != nil {
		_, err = r.record(ctx, validateCause, report)
	}
	if err != nil && ctx.Err() == nil {
		r.logger.Warn("post-merge validation cannot go on, and will be tried again", "error", err)
		r.validationDueAt = time.Now().Add(max(r.PollInterval, time.Second))
		r.due(r.validationDueAt)
	}
	return err == nil && report != nil
}

// nextValidationStep does what is due, and returns its report, which is nil when nothing is.
func (r *reactor) nextValidationStep(ctx context.Context, state queue.State) (report queue.Command, err error) {
	if next, greens, found := state.NextValidation(); found {
		report, err = r.prepareValidation(ctx, state.Remote, next, greens)
	} else if running, found := state.NextValidationBranch(); found {
		if r.due(state.OfferNotBefore(running.Branch)) {
			report, err = r.offerValidation(ctx, state.Remote, running)
		}
	} else if breakage, found := state.NextBisection(); found {
		report, err = r.listSuspects(ctx, state.Remote, breakage)
	} else if move, found := state.NextVerifiedMove(); found {
		moved := queue.RecordVerifiedMove{Move: move}
		if moved.Refusal, err = r.moveVerified(ctx, state.Remote, move); errors.Is(err, repo.ErrMissingCommit) {
			moved.Refusal, err = err.Error(), nil
		}
		report = moved
	}
	return report, err
}

// moveVerified looks at the target first, so that a commit which a force push has just purged is not put back on the remote.
func (r *reactor) moveVerified(ctx context.Context, remote repo.Remote, move repo.BranchMove) (refusal string, err error) {
	head, err := r.Git.Tip(ctx, remote)
	if err != nil {
		return "", err
	}
	if ancestry, err := r.Git.Ancestry(ctx, remote, move.To, head); err != nil || ancestry == repo.Absent {
		return remote.Target + " no longer contains it", err
	}
	return r.Git.MoveBranch(ctx, remote, move)
}

func (r *reactor) prepareValidation(ctx context.Context, remote repo.Remote, next *queue.Validation, greens []repo.CommitID) (queue.Command, error) {
	commit, _, err := r.Git.Describe(ctx, remote, next.Commit)
	if errors.Is(err, repo.ErrMissingCommit) {
		return queue.StartValidation{Attempt: next.Attempt, Missing: err.Error()}, nil
	}
	start := queue.StartValidation{Attempt: next.Attempt, Tree: commit.Tree}
	for i := 0; err == nil && start.Base == "" && i < len(greens); i++ {
		var ancestry repo.Ancestry
		if ancestry, err = r.Git.Ancestry(ctx, remote, greens[i], next.Commit); ancestry != repo.Absent {
			start.Base = greens[i]
		}
	}
	return start, err
}

func (r *reactor) offerValidation(ctx context.Context, remote repo.Remote, running *queue.Validation) (queue.Command, error) {
	published, err := r.Git.Publish(ctx, remote, repo.Publication{Commit: running.Commit, Branch: running.Branch})
	if errors.Is(err, repo.ErrMissingCommit) {
		published.Refusal, err = err.Error(), nil
	}
	return queue.RecordValidationBranch{Attempt: running.Attempt, Refusal: published.Refusal}, err
}

func (r *reactor) listSuspects(ctx context.Context, remote repo.Remote, breakage *queue.Breakage) (queue.Command, error) {
	bisect := queue.Bisect{Good: breakage.Good, Bad: breakage.Bad, Unreached: true}
	if breakage.Good == "" {
		return bisect, nil
	}
	between, reached, err := r.Git.Between(ctx, remote, breakage.Good, breakage.Bad)
	if errors.Is(err, repo.ErrMissingCommit) {
		return bisect, nil
	}
	bisect.Between, bisect.Unreached = between, !reached
	return bisect, err
}
