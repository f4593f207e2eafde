package client

import (
	"context"
	"io"
)

// StoredTables starts a copy of the tables that replay cannot rebuild, for a backup. It needs the token of the site's admin.
// Its bytes are only for a restore to read, and their form may change with any release.
func (c *Client) StoredTables(ctx context.Context) (io.ReadCloser, error) {
	return c.download(ctx, "/backup/tables", "application/jsonl")
}
