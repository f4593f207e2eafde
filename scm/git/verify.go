package git

import (
	"context"
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// madeStep is a step with the commit that its strategy made.
type madeStep struct {
	step
	attempt
}

// verify reads steps back from git and compares each with a fresh merge of its inputs, trusting no tree that a strategy
// worked out. It returns those before the first that has a flaw. However many they are, it starts two processes.
func (b *builder) verify(ctx context.Context, made []madeStep) (repo.Build, error) {
	var build repo.Build
	if len(made) == 0 {
		return build, nil
	}
	tips := make([]repo.CommitID, len(made))
	for i, s := range made {
		tips[i] = s.commit
	}
	packs := b.packs()
	nodes, err := b.walk(ctx, perLine("", tips)+"^"+string(made[0].onto)+"\n", "--first-parent")
	if err != nil {
		return build, err
	}
	b.rememberPlaces(idsOf(nodes), packs)
	stored := graphOf(nodes)
	merged, err := b.mergeAgain(ctx, made)
	if err != nil {
		return build, err
	}
	for i, s := range made {
		if flaw := s.flaw(stored, merged[i]); flaw != "" {
			build.Obstacle = obstructed(repo.Corrupt,
				"Commit %s, made for %s, %s. The change is not at fault: have an operator check git and the mirror.",
				s.commit.Short(), s.Change, flaw).obstacle
			break
		}
		build.Steps = append(build.Steps, repo.Step{Commit: s.commit, Tree: stored[s.commit].tree})
	}
	return build, nil
}

func (b *builder) mergeAgain(ctx context.Context, made []madeStep) (_ []mergeResult, err error) {
	pairs := make([]mergePair, len(made))
	for i, s := range made {
		since := slices.Concat(s.Since, s.carried)
		if s.Strategy == repo.FastForward {
			since = nil
		}
		pairs[i].theirs = s.Revision
		if pairs[i].ours, err = b.carrying(ctx, s.onto, since); err != nil {
			return nil, err
		}
	}
	return b.mergeTrees(ctx, pairs)
}

// flaw, unless empty, completes a sentence about the commit.
func (s madeStep) flaw(stored graph, merged mergeResult) string {
	switch chain, reached := descend(stored.find, s.onto, s.commit); {
	case !reached || !s.hasShape(chain):
		return fmt.Sprintf("does not have the parents that strategy %s gives on top of %s", s.Strategy, s.onto.Short())
	case !merged.clean:
		return "applied cleanly where a separate merge conflicts"
	case merged.tree != chain[0].tree:
		return fmt.Sprintf("has tree %s where a separate merge gives %s", chain[0].tree, merged.tree)
	}
	return ""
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
