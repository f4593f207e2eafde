package git

import (
	"context"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// OwnPaths lists, as ChangedPaths does, what a revision changes since its merge base with head.
func (c *Client) OwnPaths(ctx context.Context, remote repo.Remote, head, revision repo.CommitID) ([]string, error) {
	m, err := c.open(ctx, remote, head, revision)
	if err != nil {
		return nil, err
	}
	base, err := m.git(ctx, "", "merge-base", "--end-of-options", string(head), string(revision))
	if err != nil {
		return nil, err
	}
	return m.changedPaths(ctx, repo.CommitID(strings.TrimSpace(base)), revision)
}
