package client

import (
	"cmp"
	"context"
)

// Examine compares a queue with its remote and the read models, and changes nothing.
func (c *Client) Examine(ctx context.Context, queue string) (Examination, error) {
	data, err := examineQueue(ctx, c.patient(), queue)
	if err != nil || data.Queue == nil || data.Queue.Examination == nil {
		return Examination{}, cmp.Or(err, noQueue(queue))
	}
	return *data.Queue.Examination, nil
}
