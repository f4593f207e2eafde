package git

import (
	"context"
	"fmt"
	"maps"

	"github.com/interlock-mq/interlock/domain/repo"
)

// step applies one change to one commit.
type step struct {
	*builder
	repo.StepRecipe
	onto repo.CommitID
	// ontoTree is empty unless the step before has worked it out.
	ontoTree repo.TreeID
}

// attempt is the commit that a strategy made, or why it made none.
type attempt struct {
	commit repo.CommitID
	// tree is the commit's, or empty.
	tree     repo.TreeID
	obstacle *repo.Obstacle
	// carried are commits of the change that the strategy found to be in the commit built on already, like Since.
	carried []repo.CommitID
}

func obstructed(kind repo.ObstacleKind, format string, args ...any) attempt {
	return attempt{obstacle: &repo.Obstacle{Kind: kind, Detail: fmt.Sprintf(format, args...)}}
}

func (s step) apply(ctx context.Context) (attempt, error) {
	commits, related := s.ownCommits()
	undone, err := s.undone(ctx)
	switch {
	case err != nil:
		return attempt{}, err
	case undone != "":
		return obstructed(repo.Unsuitable, "%s is built on %s, which has landed, but the target no longer has all of that. "+
			"Rebase it onto the target, so that its commits say what it should bring.", s.Change, undone.Short()), nil
	case !related:
		return obstructed(repo.Unsuitable, "%s has no history in common with the target. Rebase it onto the target.", s.Change), nil
	case len(commits) == 0:
		return s.nothingToLand(), nil
	case s.Strategy == repo.Merge:
		return s.mergeCommit(ctx)
	case s.Strategy == repo.Squash:
		return s.squash(ctx, commits)
	case s.Strategy == repo.Rebase:
		return s.rebase(ctx, commits)
	}
	return s.fastForward(ctx)
}

// ownCommits is the series of the change's commits that neither the commit built on nor any of Since has.
func (s step) ownCommits() (commits []node, related bool) {
	own := graph{}
	for _, tip := range append([]repo.CommitID{s.Revision}, s.Since...) {
		if _, listed := own[tip]; !listed {
			commits, _ = s.unlanded.series(tip)
			maps.Copy(own, graphOf(commits))
		}
	}
	own.drop(s.Since...)
	return own.series(s.Revision)
}

func (s step) treeBeneath(ctx context.Context) (repo.TreeID, error) {
	if s.ontoTree != "" {
		return s.ontoTree, nil
	}
	return s.treeOf(ctx, s.onto)
}

func (s step) nothingToLand() attempt {
	return obstructed(repo.NothingToLand, "Everything in %s is already in %s, so there is nothing to land.", s.Change, s.onto.Short())
}

func (s step) conflict(paths []string) attempt {
	stopped := obstructed(repo.Conflict,
		"%s conflicts with the target or a change ahead of it. Update it from the target, resolve the conflicts and queue it again.", s.Change)
	stopped.obstacle.Paths = paths
	return stopped
}

// store makes a commit of this step.
func (s step) store(ctx context.Context, d draft) (repo.CommitID, error) {
	d.signer = s.signer
	commit, err := s.writeCommit(ctx, d, signature(s.client.committer, rawDate(s.At)))
	// A change may have been started from an earlier candidate, and so have this very commit.
	s.unlanded.drop(append([]repo.CommitID{commit}, d.parents...)...)
	return commit, err
}
