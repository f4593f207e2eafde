package commands

import (
	"context"
	"errors"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// Source is Holding, once the claim's commit is in this replica's mirror or can be fetched into it. Another replica may
// have made that commit: a proposal's merge is then made again here, and a candidate is waited for until it is pushed.
func (r Runner) Source(ctx context.Context, claim work.Claim) (Holding, error) {
	git := r.service.ports.Git
	for {
		held, changed, err := r.Holding(ctx, claim)
		place, ofQueue := held.place.(checks)
		if err != nil || !ofQueue {
			return held, err
		}
		recipe, remake := place.RecipeOf(claim.Lease)
		if !remake && !place.AwaitsPublication(claim.Lease) {
			return held, nil
		}
		if _, _, err := git.Describe(ctx, held.Remote, held.Job.Commit); !errors.Is(err, repo.ErrMissingCommit) {
			return held, err
		}
		if remake {
			_, err := git.Build(ctx, held.Remote, recipe)
			return held, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return held, ctx.Err()
		}
	}
}
