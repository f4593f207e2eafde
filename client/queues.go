package client

import (
	"cmp"
	"context"
	"iter"
)

// Queue reads a queue.
func (c *Client) Queue(ctx context.Context, name string) (Queue, error) {
	return c.At(Moment{}).Queue(ctx, name)
}

// QueueFilter selects queues. The zero value selects those that are not archived.
type QueueFilter struct {
	IncludeArchived bool
}

// Queues lists queues by name.
func (c *Client) Queues(ctx context.Context, filter QueueFilter) iter.Seq2[Queue, error] {
	return paged(func(first int, after *string) ([]Queue, pageEnd, error) {
		data, err := listQueues(ctx, c.prompt(), filter.IncludeArchived, first, after)
		return data.Queues.Nodes, data.Queues.PageInfo, err
	})
}

// Probe has the server ask a queue's remote for the target's head now.
func (c *Client) Probe(ctx context.Context, queue string) (RemoteProbe, error) {
	data, err := probeRemote(ctx, c.patient(), queue)
	if err != nil || data.Queue == nil {
		return RemoteProbe{}, cmp.Or(err, noQueue(queue))
	}
	return data.Queue.Probe, nil
}

// CreateQueue creates a queue, having checked the repository.
func (c *Client) CreateQueue(ctx context.Context, input CreateQueueInput) (QueuePayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := createQueue(ctx, c.patient(), input)
	return data.CreateQueue, err
}

// ArchiveQueue ends a queue that has nothing in line, and frees its target.
func (c *Client) ArchiveQueue(ctx context.Context, input ArchiveQueueInput) (QueuePayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := archiveQueue(ctx, c.prompt(), input)
	return data.ArchiveQueue, err
}

// SetCredential names the secret that signs in to a queue's repository, having tried it.
func (c *Client) SetCredential(ctx context.Context, input SetCredentialInput) (QueuePayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := setCredential(ctx, c.patient(), input)
	return data.SetCredential, err
}

// SetPolicy changes a queue's policy.
func (c *Client) SetPolicy(ctx context.Context, input SetPolicyInput) (QueuePayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := setPolicy(ctx, c.prompt(), input)
	return data.SetPolicy, err
}

// SetOperationalState pauses, drains, freezes or resumes a queue.
func (c *Client) SetOperationalState(ctx context.Context, input SetOperationalStateInput) (OperationalStatePayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := setOperationalState(ctx, c.prompt(), input)
	return data.SetOperationalState, err
}
