package server

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/projections"
	"github.com/interlock-mq/interlock/scm/git"
	"github.com/interlock-mq/interlock/storage"
)

const day = 24 * time.Hour

// Retention says how long each sort of thing is kept once it is of no more use. Zero is for ever.
type Retention struct {
	// Output is that of checks and pipelines.
	Output time.Duration
	// Finished are the read models' proposals and pipeline runs, and their items and candidates that did not land.
	Finished time.Duration
	// Mirrors are those that no queue needs, and the dead objects in the others.
	Mirrors time.Duration
	// StrayRefs are Interlock's on a remote that no state knows of.
	StrayRefs time.Duration
}

// DefaultRetention is that of "interlock serve".
var DefaultRetention = Retention{Output: 30 * day, Finished: 90 * day, Mirrors: 14 * day, StrayRefs: 6 * time.Hour}

// spacing is an hour, unless something is kept for less.
func (r Retention) spacing() time.Duration {
	spacing := time.Hour
	for _, keep := range []time.Duration{r.Output, r.Finished, r.Mirrors} {
		if keep > 0 {
			spacing = min(spacing, max(keep, time.Second))
		}
	}
	return spacing
}

// keepPruning runs on every replica: each has mirrors of its own, and deleting rows twice does no harm.
func (s *server) keepPruning(ctx context.Context) {
	// The first round leaves a start its time, and yet comes on a server that is restarted often.
	for wait := min(s.Retention.spacing(), 5*time.Minute); ; wait = s.Retention.spacing() {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		if err := s.prune(ctx); err != nil && ctx.Err() == nil {
			s.Logger.Warn("not all that is old was pruned, and it will be tried again", "error", err)
		}
	}
}

func (s *server) prune(ctx context.Context) error {
	var chunks, rows int64
	var mirrors git.Pruned
	var outputErr, rowsErr, mirrorsErr error
	if keep := s.Retention.Output; keep > 0 {
		chunks, outputErr = s.output.Prune(ctx, time.Now().Add(-keep))
	}
	if keep := s.Retention.Finished; keep > 0 {
		rows, rowsErr = projections.Prune(ctx, s.pool, time.Now().Add(-keep))
	}
	if s.Retention.Mirrors > 0 {
		mirrors, mirrorsErr = s.pruneMirrors(ctx)
	}
	if chunks+rows > 0 || mirrors != (git.Pruned{}) {
		s.Logger.Info("pruned", "outputChunks", chunks, "finished", rows, "mirrorsRemoved", mirrors.Removed, "mirrorsCollected", mirrors.Collected)
	}
	return errors.Join(outputErr, rowsErr, mirrorsErr, storage.NewLeases(s.pool).Prune(ctx, time.Now().Add(-day)))
}

func (s *server) pruneMirrors(ctx context.Context) (git.Pruned, error) {
	states, err := s.commands.LiveQueues(ctx)
	if err != nil {
		return git.Pruned{}, err
	}
	needs := make([]git.Need, len(states))
	for i, state := range states {
		watched, _, err := s.commands.WatchRepository(ctx, repository.Of(state.Settings))
		if err != nil {
			return git.Pruned{}, err
		}
		needs[i] = git.Need{Remote: state.Remote, Commits: append(state.CommitsInUse(), watched.BranchTips()...)}
		for _, run := range watched.Runs.All() {
			needs[i].Commits = append(needs[i].Commits, run.Commit)
		}
	}
	return s.git.Prune(ctx, needs, s.Retention.Mirrors)
}
