package git

import (
	"cmp"
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

func (s step) mergeCommit(ctx context.Context) (attempt, error) {
	merged, err := s.merge(ctx, s.onto, s.Revision, s.Since)
	if err != nil {
		return attempt{}, err
	}
	if !merged.clean {
		return s.conflict(merged.conflicts), nil
	}
	commit, err := s.store(ctx, draft{
		tree:    merged.tree,
		parents: []repo.CommitID{s.onto, s.Revision},
		author:  signature(s.described[s.Revision].author, rawDate(s.At)),
		message: finishMessage(s.Message, "Merge "+s.Change),
	})
	return attempt{commit: commit, tree: merged.tree}, err
}

func (s step) squash(ctx context.Context, commits []node) (attempt, error) {
	merged, err := s.merge(ctx, s.onto, s.Revision, s.Since)
	if err != nil {
		return attempt{}, err
	}
	if !merged.clean {
		return s.conflict(merged.conflicts), nil
	}
	before, err := s.treeBeneath(ctx)
	if err != nil {
		return attempt{}, err
	}
	if merged.tree == before {
		return s.nothingToLand(), nil
	}
	// Whoever only merged the target into the branch is not an author, and that merge's message says nothing.
	if plain := withoutMerges(commits); len(plain) > 0 {
		commits = plain
	}
	parts := make([]description, len(commits))
	for i, n := range commits {
		parts[i] = s.described[n.id]
	}
	commit, err := s.store(ctx, draft{
		tree:    merged.tree,
		parents: []repo.CommitID{s.onto},
		author:  signature(parts[0].author, cmp.Or(parts[0].authorDate, rawDate(s.At))),
		message: finishMessage(squashMessage(parts), "Squash "+s.Change),
	})
	return attempt{commit: commit, tree: merged.tree}, err
}

func (s step) fastForward(ctx context.Context) (attempt, error) {
	ancestry, err := s.ancestry(ctx, s.onto, s.Revision)
	switch {
	case err != nil:
		return attempt{}, err
	case ancestry == repo.Absent:
		return obstructed(repo.Unsuitable, "%s is behind %s, so it cannot be fast-forwarded. Rebase it, or use another strategy.",
			s.Change, s.onto.Short()), nil
	case ancestry == repo.Merged:
		return obstructed(repo.Unsuitable, "%s has %s only as the second parent of a merge, so a fast-forward would rewrite "+
			"the target's first-parent history. Rebase it, or use another strategy.", s.Change, s.onto.Short()), nil
	}
	return attempt{commit: s.Revision}, nil
}

func withoutMerges(commits []node) []node {
	return slices.DeleteFunc(slices.Clone(commits), func(n node) bool { return len(n.parents) > 1 })
}
