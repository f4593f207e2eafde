package git

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Build follows a recipe in the mirror, and publishes nothing. It reaches the remote only for a commit that the
// mirror lacks, and wraps repo.ErrMissingCommit when the remote lacks it too.
func (c *Client) Build(ctx context.Context, remote repo.Remote, recipe repo.Recipe) (repo.Build, error) {
	inputs, err := inputsOf(recipe)
	if err != nil {
		return repo.Build{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.limits.transfer)
	defer cancel()
	m, err := c.open(ctx, remote, inputs...)
	if err != nil {
		return repo.Build{}, err
	}
	workTree, remove, err := c.scratch()
	if err != nil {
		return repo.Build{}, err
	}
	defer remove()
	if err := m.layOutAttributes(ctx, recipe.Base, workTree); err != nil {
		return repo.Build{}, err
	}
	defer m.tidy(ctx)

	signer, err := c.signer(ctx, remote.Tenant, recipe.SigningKey)
	if err != nil {
		return repo.Build{}, err
	}

	var build repo.Build
	tip := recipe.Onto
	for _, stepRecipe := range recipe.Steps {
		s := step{merger: merger{mirror: m, workTree: workTree}, StepRecipe: stepRecipe, onto: tip, signer: signer}
		if s.Strategy == repo.ProviderNative {
			s.Strategy = repo.Merge
		}
		made, obstacle, err := s.make(ctx)
		if err != nil {
			return repo.Build{}, fmt.Errorf("apply %s: %w", s.Change, err)
		}
		if obstacle != nil {
			build.Obstacle = obstacle
			return build, nil
		}
		build.Steps, tip = append(build.Steps, made), made.Commit
	}
	if build.Paths, err = m.changedPaths(ctx, recipe.Base, tip); err != nil {
		return repo.Build{}, err
	}
	return build, nil
}

// inputsOf checks a recipe and lists the commits that it needs.
func inputsOf(recipe repo.Recipe) ([]repo.CommitID, error) {
	inputs := []repo.CommitID{recipe.Base, recipe.Onto}
	for _, s := range recipe.Steps {
		if !slices.Contains(repo.AllStrategies(), s.Strategy) {
			return nil, fault.New(fault.InvalidArgument, "%q has the unknown strategy %q", s.Change, s.Strategy)
		}
		if s.At.Unix() < 0 {
			return nil, fault.New(fault.InvalidArgument, "%q has no date for its commits", s.Change)
		}
		inputs = append(append(inputs, s.Revision), s.Since...)
	}
	return inputs, nil
}

// step applies one change to one commit.
type step struct {
	merger
	repo.StepRecipe
	onto   repo.CommitID
	signer ssh.Signer
}

// attempt is the commit that a strategy made, or why it made none.
type attempt struct {
	commit   repo.CommitID
	obstacle *repo.Obstacle
	// carried are commits of the change that the strategy found to be in the commit built on already, like Since.
	carried []repo.CommitID
}

func obstructed(kind repo.ObstacleKind, format string, args ...any) attempt {
	return attempt{obstacle: &repo.Obstacle{Kind: kind, Detail: fmt.Sprintf(format, args...)}}
}

func (s step) make(ctx context.Context) (repo.Step, *repo.Obstacle, error) {
	made, err := s.apply(ctx)
	if err != nil || made.obstacle != nil {
		return repo.Step{}, made.obstacle, err
	}
	tree, flaw, err := s.verify(ctx, made)
	if err != nil {
		return repo.Step{}, nil, err
	}
	if flaw != "" {
		return repo.Step{}, obstructed(repo.Corrupt,
			"Commit %s, made for %s, %s. The change is not at fault: have an operator check git and the mirror.",
			made.commit.Short(), s.Change, flaw).obstacle, nil
	}
	return repo.Step{Commit: made.commit, Tree: tree}, nil, nil
}

func (s step) apply(ctx context.Context) (attempt, error) {
	unlanded, err := s.lacking(ctx, []repo.CommitID{s.Revision}, s.onto, s.Since)
	if err != nil {
		return attempt{}, err
	}
	commits, related := unlanded.series(s.Revision)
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

func (s step) nothingToLand() attempt {
	return obstructed(repo.NothingToLand, "Everything in %s is already in %s, so there is nothing to land.", s.Change, s.onto.Short())
}

func (s step) conflict(paths []string) attempt {
	stopped := obstructed(repo.Conflict,
		"%s conflicts with the target or a change ahead of it. Update it from the target, resolve the conflicts and queue it again.", s.Change)
	stopped.obstacle.Paths = paths
	return stopped
}

// commit stores a commit of this step.
func (s step) commit(ctx context.Context, d draft) (repo.CommitID, error) {
	d.signer = s.signer
	return s.writeCommit(ctx, d, signature(s.client.committer, rawDate(s.At)))
}
