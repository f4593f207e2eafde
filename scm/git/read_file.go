package git

import (
	"context"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// FirstFile returns the content of the first of paths that is a file in a commit, or nothing.
func (c *Client) FirstFile(ctx context.Context, remote repo.Remote, commit repo.CommitID, paths []string) (string, error) {
	m, err := c.open(ctx, remote, commit)
	if err != nil {
		return "", err
	}
	var names strings.Builder
	for _, path := range paths {
		names.WriteString(string(commit) + ":" + path + "\n")
	}
	out, err := m.git(ctx, names.String(), "cat-file", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return "", err
	}
	for _, line := range records(out, "\n") {
		if id, isFile := strings.CutPrefix(line, "blob "); isFile {
			return m.git(ctx, "", "cat-file", "blob", id)
		}
	}
	return "", nil
}
