package client

import "context"

// Replicas lists the running servers that share the log.
func (c *Client) Replicas(ctx context.Context) ([]Replica, error) {
	data, err := listReplicas(ctx, c.prompt())
	return data.Replicas, err
}

// SetAuthority gives the right to move a queue's target to another site.
func (c *Client) SetAuthority(ctx context.Context, input SetAuthorityInput) (QueuePayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := setAuthority(ctx, c.prompt(), input)
	return data.SetAuthority, err
}
