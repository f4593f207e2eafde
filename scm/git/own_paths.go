package git

import (
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// OwnPaths lists, as ChangedPaths does, what a revision changes since its merge base with head. Where there are
// several, a merge can undo what only one of them has, so all count.
func (c *Client) OwnPaths(ctx context.Context, remote repo.Remote, head, revision repo.CommitID) ([]string, error) {
	m, err := c.open(ctx, remote, head, revision)
	if err != nil {
		return nil, err
	}
	bases, err := m.git(ctx, "", "merge-base", "--all", "--end-of-options", string(head), string(revision))
	if err != nil {
		return nil, err
	}
	var all []string
	for _, base := range records(bases, "\n") {
		paths, err := m.changedPaths(ctx, repo.CommitID(base), revision)
		if err != nil {
			return nil, err
		}
		all = append(all, paths...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
