package client

import (
	"cmp"
	"context"
	"iter"
)

// MaxCommits is the most commits that one CommitStatuses takes.
const MaxCommits = 1000

// Status says whether a queue is enabled now. The server asks nothing of git.
func (c *Client) Status(ctx context.Context, queue string) (QueueStatus, error) {
	data, err := getStatus(ctx, c.prompt(), queue, nil, false)
	return data.QueueStatus, err
}

// LookupOptions adjust a question about commits.
type LookupOptions struct {
	// ViaFirstParent answers for a side-branch commit by the first-parent commit that brought it in.
	ViaFirstParent bool
}

// CommitStatus says whether a queue was enabled for a commit, named by its URI, its id or a unique prefix of 7 or
// more digits. Doubt is an error, never DISABLED.
func (c *Client) CommitStatus(ctx context.Context, queue, commit string, options LookupOptions) (QueueStatus, error) {
	data, err := getStatus(ctx, c.patient(), queue, &commit, options.ViaFirstParent)
	return data.QueueStatus, err
}

// CommitStatuses is CommitStatus for up to MaxCommits, in order. Each result has a status or an error of its own.
func (c *Client) CommitStatuses(ctx context.Context, queue string, commits []string, options LookupOptions) ([]QueueStatusResult, error) {
	// A nil slice would be sent as null.
	data, err := getStatuses(ctx, c.patient(), queue, append([]string{}, commits...), options.ViaFirstParent)
	return data.QueueStatuses, err
}

// EnablementHistory lists a queue's changes of enablement, newest first.
func (c *Client) EnablementHistory(ctx context.Context, queue string) iter.Seq2[Enablement, error] {
	return paged(func(first int, after *string) ([]Enablement, pageEnd, error) {
		data, err := listEnablement(ctx, c.prompt(), queue, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, noQueue(queue))
		}
		return data.Queue.EnablementHistory.Nodes, data.Queue.EnablementHistory.PageInfo, nil
	})
}

// SetEnablement turns post-merge validation on or off, from the target's tip onward.
func (c *Client) SetEnablement(ctx context.Context, input SetEnablementInput) (EnablementPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := setEnablement(ctx, c.patient(), input)
	return data.SetEnablement, err
}

// RestartLineage accepts a rewrite of a queue's target.
func (c *Client) RestartLineage(ctx context.Context, input RestartLineageInput) (EnablementPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := restartLineage(ctx, c.patient(), input)
	return data.RestartLineage, err
}
