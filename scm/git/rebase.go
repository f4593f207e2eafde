package git

import (
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// replay is a rebase under way.
type replay struct {
	tip  repo.CommitID
	tree repo.TreeID
	// carried is the last of the commits at the start of the series that all turned out to be there already.
	carried []repo.CommitID
	// stuckAt is the commit that did not apply, if any, and conflicts its files.
	stuckAt   repo.CommitID
	conflicts []string
}

// rebase replays the commits one by one, and accepts the result only if a plain merge has the same content.
func (s step) rebase(ctx context.Context, commits []node) (attempt, error) {
	plain := withoutMerges(commits)
	hasMerges := len(plain) < len(commits)
	replayed, err := s.replay(ctx, plain)
	if err != nil {
		return attempt{}, err
	}
	made := attempt{commit: replayed.tip, tree: replayed.tree}
	merged, err := s.merge(ctx, s.onto, s.Revision, s.Since)
	if err == nil && !merged.clean && !hasMerges && len(replayed.carried) > 0 {
		// A commit that was cherry-picked to the target conflicts, in a merge, with later edits of its own lines.
		// Counting it as carried is safe only in a plain series: it would hide the edits of a merge commit beneath it.
		made.carried = replayed.carried
		merged, err = s.merge(ctx, s.onto, s.Revision, slices.Concat(s.Since, made.carried))
	}
	switch {
	case err != nil:
		return attempt{}, err
	case !merged.clean:
		return s.conflict(merged.conflicts), nil
	case hasMerges && (replayed.stuckAt != "" || replayed.tree != merged.tree):
		return obstructed(repo.Unsuitable, "%s has merge commits whose resolutions or edits a rebase would lose. "+
			"Rebase it yourself, or use the merge or squash strategy.", s.Change), nil
	case replayed.stuckAt != "":
		stopped := obstructed(repo.Conflict, "Commit %s of %s does not apply by itself, although the change as a whole does. "+
			"Rebase it yourself, or use the merge or squash strategy.", replayed.stuckAt.Short(), s.Change)
		stopped.obstacle.Paths = replayed.conflicts
		return stopped, nil
	case replayed.tree != merged.tree:
		return obstructed(repo.Unsuitable, "Replaying the commits of %s one by one gives other content than merging it. "+
			"Rebase it yourself, or use the merge or squash strategy.", s.Change), nil
	case replayed.tip == s.onto:
		return s.nothingToLand(), nil
	}
	return made, nil
}

func (s step) replay(ctx context.Context, commits []node) (replay, error) {
	ids := []repo.CommitID{s.onto}
	for _, n := range commits {
		ids = append(append(ids, n.id), n.parents...)
	}
	slices.Sort(ids)
	originals, err := s.readDrafts(ctx, slices.Compact(ids))
	if err != nil {
		return replay{}, err
	}
	r := replay{tip: s.onto, tree: originals[s.onto].tree}
	for _, n := range commits {
		// A commit that is already in place is kept, unless it has to be signed.
		if slices.Equal(n.parents, []repo.CommitID{r.tip}) && s.signer == nil {
			r.tip, r.tree = n.id, n.tree
			continue
		}
		parentTree := emptyTree
		if len(n.parents) > 0 {
			parentTree = originals[n.parents[0]].tree
		}
		picked, err := s.pick(ctx, n, parentTree, r.tree)
		if err != nil {
			return replay{}, err
		}
		if !picked.clean {
			r.stuckAt, r.conflicts = n.id, picked.conflicts
			break
		}
		if becameEmpty := picked.tree == r.tree && n.tree != parentTree; becameEmpty {
			if r.tip == s.onto {
				r.carried = []repo.CommitID{n.id}
			}
			continue
		}
		copied := originals[n.id]
		copied.tree, copied.parents = picked.tree, []repo.CommitID{r.tip}
		if r.tip, err = s.store(ctx, copied); err != nil {
			return replay{}, err
		}
		r.tree = picked.tree
	}
	return r, nil
}

// pick applies one commit's difference from its parent to a tree.
func (s step) pick(ctx context.Context, commit node, parentTree, onto repo.TreeID) (mergeResult, error) {
	if parentTree == onto {
		return mergeResult{tree: commit.tree, clean: true}, nil
	}
	ours, err := s.standIn(ctx, onto, commit.parents)
	if err != nil {
		return mergeResult{}, err
	}
	return s.mergeTree(ctx, ours, commit.id)
}
