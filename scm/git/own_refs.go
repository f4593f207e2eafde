package git

import (
	"context"
	"maps"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// OwnRefs lists, by full name, the refs that the remote has in the folders of Interlock's own.
func (c *Client) OwnRefs(ctx context.Context, remote repo.Remote) ([]string, error) {
	e, err := c.endpoint(remote)
	if err != nil {
		return nil, err
	}
	listed, err := e.list(ctx)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(listed.tips)), func(ref string) bool { return !isOwnRef(ref) }), err
}
