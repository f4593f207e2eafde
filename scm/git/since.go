package git

import (
	"context"

	"github.com/interlock-mq/interlock/domain/repo"
)

// undone returns a commit of Since that the commit being built on no longer wholly has, as after a revert. Applying
// only what the change adds to that one would then land a part of the change as if it were all.
func (s step) undone(ctx context.Context) (repo.CommitID, error) {
	if len(s.Since) == 0 || s.Strategy == repo.FastForward {
		return "", nil
	}
	arguments := []string{"merge-base", "--independent", "--end-of-options"}
	for _, commit := range s.Since {
		arguments = append(arguments, string(commit))
	}
	// One that lies beneath another may have been undone by that very one.
	topmost, err := s.git(ctx, "", arguments...)
	if err != nil {
		return "", err
	}
	tree, err := s.treeBeneath(ctx)
	if err != nil {
		return "", err
	}
	for _, commit := range commitIDs(topmost) {
		// A conflict shows later work on the same lines, which the change's own merge will meet if it matters.
		if merged, err := s.mergeTree(ctx, s.onto, commit); err != nil || merged.clean && merged.tree != tree {
			return commit, err
		}
	}
	return "", nil
}
