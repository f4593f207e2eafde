package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
)

// StoredEvents starts a copy of the log after a position, for a backup: a line of JSON for each event, with its bytes
// as stored. It needs an admin's token.
func (c *Client) StoredEvents(ctx context.Context, after string) (io.ReadCloser, error) {
	return c.download(ctx, "/log/events?after="+url.QueryEscape(after), "application/jsonl")
}

// StoredEvent is StoredEvents for the one event at a position. It is empty when there is none.
func (c *Client) StoredEvent(ctx context.Context, position string) (io.ReadCloser, error) {
	return c.download(ctx, "/log/events/"+url.PathEscape(position), "application/jsonl")
}

func (c *Client) download(ctx context.Context, path, mediaType string) (io.ReadCloser, error) {
	body, err := c.open(ctx, path, mediaType, nil)
	if err != nil {
		return nil, err
	}
	return download{body, c.url}, nil
}

// download words the failure of a stream that has begun.
type download struct {
	io.ReadCloser
	from string
}

func (d download) Read(into []byte) (int, error) {
	n, err := d.ReadCloser.Read(into)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, &Error{
		Code: CodeUnavailable, Message: fmt.Sprintf("the export from %s was cut off, and is not whole: %v", d.from, err),
		Hint: "run it again; if the server is still running, its log may say why", cause: err,
	}
}
