package client

import (
	"cmp"
	"context"
)

// ForgeSetup has the server ask a queue's forge how the repository is set up. It is nil for a plain git remote.
func (c *Client) ForgeSetup(ctx context.Context, queue string) (*ForgeSetup, error) {
	data, err := examineForge(ctx, c.patient(), queue)
	if err != nil || data.Queue == nil {
		return nil, cmp.Or(err, noQueue(queue))
	}
	return data.Queue.ForgeSetup, nil
}

// FixForge carries out the plan that ForgeSetup gives, and returns the set-up after that.
func (c *Client) FixForge(ctx context.Context, input FixForgeInput) (FixForgePayload, error) {
	data, err := fixForge(ctx, c.patient(), input)
	return data.FixForge, err
}
