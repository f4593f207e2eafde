package git

import (
	"context"
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// verify reads a step back from git and compares it with a fresh merge of the recipe's inputs, trusting no tree that
// the strategy worked out. The flaw, unless empty, completes a sentence about the commit.
func (s step) verify(ctx context.Context, made attempt) (tree repo.TreeID, flaw string, err error) {
	chain, reached, err := s.chain(ctx, s.onto, made.commit)
	if err != nil {
		return "", "", err
	}
	if !reached || !s.hasShape(chain) {
		return "", fmt.Sprintf("does not have the parents that strategy %s gives on top of %s", s.Strategy, s.onto.Short()), nil
	}
	since := slices.Concat(s.Since, made.carried)
	if s.Strategy == repo.FastForward {
		since = nil
	}
	merged, err := s.merge(ctx, s.onto, s.Revision, since)
	switch {
	case err != nil:
		return "", "", err
	case !merged.clean:
		return "", "applied cleanly where a separate merge conflicts", nil
	case merged.tree != chain[0].tree:
		return "", fmt.Sprintf("has tree %s where a separate merge gives %s", chain[0].tree, merged.tree), nil
	}
	return chain[0].tree, "", nil
}

// hasShape checks the commits between the one built on and the step's last, newest first.
func (s step) hasShape(chain []node) bool {
	switch {
	case len(chain) == 0:
		return false
	case s.Strategy == repo.Merge:
		return slices.Equal(chain[0].parents, []repo.CommitID{s.onto, s.Revision})
	case s.Strategy == repo.Squash:
		return slices.Equal(chain[0].parents, []repo.CommitID{s.onto})
	case s.Strategy == repo.Rebase:
		return len(withoutMerges(chain)) == len(chain)
	}
	return chain[0].id == s.Revision
}
