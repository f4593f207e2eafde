package client

import (
	"context"
	"io"
)

// StoredTables starts a copy of the tables that replay cannot rebuild, for a backup. It needs the token of the site's admin.
func (c *Client) StoredTables(ctx context.Context) (io.ReadCloser, error) {
	return c.download(ctx, "/backup/tables", "application/jsonl")
}
