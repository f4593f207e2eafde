package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc/pool"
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

	b := &builder{merger: merger{mirror: m, workTree: workTree}}
	if b.signer, err = c.signer(ctx, remote.Tenant, recipe.SigningKey); err != nil {
		return repo.Build{}, err
	}
	if err := b.read(ctx, recipe); err != nil {
		return repo.Build{}, err
	}
	return b.follow(ctx, recipe)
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

// builder follows one recipe. It reads once what all the steps need, which leaves each only its merge and its commit.
type builder struct {
	merger
	signer ssh.Signer
	// unlanded are the changes' commits that the last commit made does not have.
	unlanded  graph
	described map[repo.CommitID]description
}

func (b *builder) read(ctx context.Context, recipe repo.Recipe) (err error) {
	var tips, worded []repo.CommitID
	for _, s := range recipe.Steps {
		tips = append(append(tips, s.Revision), s.Since...)
	}
	if b.unlanded, err = b.lacking(ctx, tips, recipe.Onto); err != nil {
		return err
	}
	for _, s := range recipe.Steps {
		switch s.Strategy {
		case repo.Merge, repo.ProviderNative:
			worded = append(worded, s.Revision)
		case repo.Squash:
			commits, _ := b.unlanded.series(s.Revision)
			worded = append(worded, idsOf(commits)...)
		case repo.Rebase, repo.FastForward:
		}
	}
	if len(worded) > 0 {
		b.described, err = b.describe(ctx, worded)
	}
	return err
}

// stepsPerVerification are verified while the next are made.
const stepsPerVerification = 20

func (b *builder) follow(ctx context.Context, recipe repo.Recipe) (build repo.Build, err error) {
	var made []madeStep
	// With one goroutine, the results are in order.
	verifying := pool.NewWithResults[repo.Build]().WithErrors().WithMaxGoroutines(1)
	verify := func(steps []madeStep) { verifying.Go(func() (repo.Build, error) { return b.verify(ctx, steps) }) }
	last := attempt{commit: recipe.Onto}
	for _, stepRecipe := range recipe.Steps {
		s := step{builder: b, StepRecipe: stepRecipe, onto: last.commit, ontoTree: last.tree}
		if s.Strategy == repo.ProviderNative {
			s.Strategy = repo.Merge
		}
		if last, err = s.apply(ctx); err != nil {
			err = fmt.Errorf("apply %s: %w", s.Change, err)
		}
		if err != nil || last.obstacle != nil {
			break
		}
		b.unlanded.drop(last.commit)
		if made = append(made, madeStep{s, last}); len(made) == stepsPerVerification {
			verify(made)
			made = nil
		}
	}
	verify(made)
	verified, failure := verifying.Wait()
	if err = cmp.Or(err, failure); err != nil {
		return repo.Build{}, err
	}
	for _, part := range append(verified, repo.Build{Obstacle: last.obstacle}) {
		if build.Steps, build.Obstacle = append(build.Steps, part.Steps...), part.Obstacle; build.Obstacle != nil {
			return build, nil
		}
	}
	if build.Paths, err = b.changedPaths(ctx, recipe.Base, last.commit); err != nil {
		return repo.Build{}, err
	}
	return build, nil
}
