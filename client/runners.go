package client

import "context"

// Runners lists the runners that are connected, by name.
func (c *Client) Runners(ctx context.Context) ([]Runner, error) {
	data, err := listRunners(ctx, c.prompt())
	return data.Runners, err
}

// CheckRequests lists the first 1,000 checks that wait for a runner, in the order in which they would be taken.
func (c *Client) CheckRequests(ctx context.Context) ([]CheckRequest, error) {
	data, err := listCheckRequests(ctx, c.prompt())
	return data.CheckRequests, err
}
