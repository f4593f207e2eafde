package client

import (
	"cmp"
	"context"
	"iter"
)

// Submissions lists a queue's tries at moving its target, newest first.
func (c *Client) Submissions(ctx context.Context, queue string) iter.Seq2[Submission, error] {
	return paged(func(first int, after *string) ([]Submission, pageEnd, error) {
		data, err := listSubmissions(ctx, c.prompt(), queue, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, noQueue(queue))
		}
		return data.Queue.Submissions.Nodes, data.Queue.Submissions.PageInfo, nil
	})
}

// IncidentFilter selects incidents. The zero value selects all.
type IncidentFilter struct {
	// Open, unless nil, selects those that are, or are not, open.
	Open *bool
}

// Incidents lists a queue's incidents, newest first.
func (c *Client) Incidents(ctx context.Context, queue string, filter IncidentFilter) iter.Seq2[Incident, error] {
	return c.At(Moment{}).Incidents(ctx, queue, filter)
}

// CloseIncident records what was found. The queue stays frozen until it is resumed.
func (c *Client) CloseIncident(ctx context.Context, input CloseIncidentInput) (IncidentPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := closeIncident(ctx, c.prompt(), input)
	return data.CloseIncident, err
}

// Bypasses lists the moves of a queue's target that Interlock did not make, newest first.
func (c *Client) Bypasses(ctx context.Context, queue string) iter.Seq2[Bypass, error] {
	return c.At(Moment{}).Bypasses(ctx, queue)
}
