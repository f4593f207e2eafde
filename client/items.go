package client

import (
	"cmp"
	"context"
	"iter"
	"time"
)

// MaxChanges is the most changes that one Enqueue or Simulate takes.
const MaxChanges = 250

// InLine reports whether an item in this state is on its way to the target.
func (s ItemState) InLine() bool {
	switch s {
	case ItemStateCompleted, ItemStateCancelled, ItemStateStale, ItemStateBlocked, ItemStateFailed:
		return false
	}
	return true
}

// Item reads an item, named by its change, or by its id or revision or a unique prefix of either.
func (c *Client) Item(ctx context.Context, queue, item string) (Item, error) {
	return c.At(Moment{}).Item(ctx, queue, item)
}

// ItemFilter selects items. The zero value selects all, finished ones too, in order of admission.
type ItemFilter struct {
	States []ItemState
	Change string
	// Closed, unless nil, selects those that have, or have not, left the queue for good.
	Closed      *bool
	NewestFirst bool
}

// Items lists a queue's items.
func (c *Client) Items(ctx context.Context, queue string, filter ItemFilter) iter.Seq2[Item, error] {
	return c.At(Moment{}).Items(ctx, queue, filter)
}

// Line lists the items in line, in the order in which they are expected to land.
// A long line that moves meanwhile may skip or repeat some; Items never does.
func (c *Client) Line(ctx context.Context, queue string) iter.Seq2[Item, error] {
	return c.At(Moment{}).Line(ctx, queue)
}

// Ejected lists, oldest first, the items that a candidate's result has put out of the line since a time, which may
// be zero. Collect them before retrying any, since pages count places.
func (c *Client) Ejected(ctx context.Context, queue string, since time.Time) iter.Seq2[Item, error] {
	return paged(func(first int, after *string) ([]Item, pageEnd, error) {
		data, err := listEjected(ctx, c.prompt(), queue, nullIfZero(since), first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, noQueue(queue))
		}
		return data.Queue.Ejected.Nodes, data.Queue.Ejected.PageInfo, nil
	})
}

// Enqueue asks for changes to land. A change that is turned away is an Admission, and not an error.
func (c *Client) Enqueue(ctx context.Context, input EnqueueInput) (EnqueuePayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := enqueue(ctx, c.patient(), input)
	return data.Enqueue, err
}

// RetryItem requeues an item that was set aside, at the revision that it pinned.
func (c *Client) RetryItem(ctx context.Context, input RetryItemInput) (RetryPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := retryItem(ctx, c.patient(), input)
	return data.RetryItem, err
}

// RemoveItem takes an item out of the queue. One that has already landed is returned as it is.
func (c *Client) RemoveItem(ctx context.Context, input RemoveItemInput) (ItemPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := removeItem(ctx, c.prompt(), input)
	return data.RemoveItem, err
}

// HoldItem keeps an item from landing until it is released.
func (c *Client) HoldItem(ctx context.Context, input HoldItemInput) (ItemPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := holdItem(ctx, c.prompt(), input)
	return data.HoldItem, err
}

// ReleaseItem lifts a hold.
func (c *Client) ReleaseItem(ctx context.Context, input ReleaseItemInput) (ItemPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := releaseItem(ctx, c.prompt(), input)
	return data.ReleaseItem, err
}

// PrioritizeItem moves an item in the line.
func (c *Client) PrioritizeItem(ctx context.Context, input PrioritizeItemInput) (ItemPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := prioritizeItem(ctx, c.prompt(), input)
	return data.PrioritizeItem, err
}
