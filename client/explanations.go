package client

import (
	"cmp"
	"context"
	"iter"
)

// ExplainedItem is an item, with why it is where it is.
type ExplainedItem struct {
	Item
	Explanation Explanation `json:"explanation"`
	// Reverts is the landed item that it undoes, and RevertedBy the latest item that undoes it.
	Reverts    *ItemRef `json:"reverts"`
	RevertedBy *ItemRef `json:"revertedBy"`
}

// Explain reads an item, named as for Item, with its explanation.
func (c *Client) Explain(ctx context.Context, queue, item string) (ExplainedItem, error) {
	data, err := explainItem(ctx, c.prompt(), queue, item)
	switch {
	case err != nil || data.Queue == nil:
		return ExplainedItem{}, cmp.Or(err, noQueue(queue))
	case data.Queue.Item == nil:
		return ExplainedItem{}, noItem(queue, item)
	}
	return ExplainedItem(*data.Queue.Item), nil
}

// Explanations lists the items that are in line or set aside, in order of admission, with their explanations.
func (c *Client) Explanations(ctx context.Context, queue string) iter.Seq2[ExplainedItem, error] {
	return paged(func(first int, after *string) ([]ExplainedItem, pageEnd, error) {
		data, err := listExplanations(ctx, c.prompt(), queue, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, noQueue(queue))
		}
		var items []ExplainedItem
		for _, node := range data.Queue.Items.Nodes {
			items = append(items, ExplainedItem(node))
		}
		return items, data.Queue.Items.PageInfo, nil
	})
}

// Timeline lists all that has happened to an item, oldest first.
func (c *Client) Timeline(ctx context.Context, queue, item string) iter.Seq2[Transition, error] {
	return paged(func(first int, after *string) ([]Transition, pageEnd, error) {
		data, err := listTimeline(ctx, c.prompt(), queue, item, first, after)
		switch {
		case err != nil || data.Queue == nil:
			return nil, pageEnd{}, cmp.Or(err, noQueue(queue))
		case data.Queue.Item == nil:
			return nil, pageEnd{}, noItem(queue, item)
		}
		return data.Queue.Item.Timeline.Nodes, data.Queue.Item.Timeline.PageInfo, nil
	})
}
