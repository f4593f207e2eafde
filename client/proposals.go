package client

import (
	"cmp"
	"context"
	"fmt"
	"iter"
)

func noProposal(queue, change string) error {
	return &Error{Code: CodeNotFound, Message: fmt.Sprintf("the queue %s has no proposal %.200q", queue, change), Hint: "interlock proposal list " + queue}
}

// Proposal reads a change's latest proposal.
func (c *Client) Proposal(ctx context.Context, queue, change string) (Proposal, error) {
	data, err := getProposal(ctx, c.prompt(), queue, change)
	switch {
	case err != nil || data.Queue == nil:
		return Proposal{}, cmp.Or(err, noQueue(queue))
	case data.Queue.Proposal == nil:
		return Proposal{}, noProposal(queue, change)
	}
	return *data.Queue.Proposal, nil
}

// ProposalOutput reads what a proposal's checks have printed, by the check's name.
func (c *Client) ProposalOutput(ctx context.Context, queue, change string) (map[string]CheckOutput, error) {
	data, err := getProposalOutput(ctx, c.prompt(), queue, change)
	switch {
	case err != nil || data.Queue == nil:
		return nil, cmp.Or(err, noQueue(queue))
	case data.Queue.Proposal == nil:
		return nil, noProposal(queue, change)
	}
	outputs := map[string]CheckOutput{}
	for _, evidence := range data.Queue.Proposal.Evidence {
		outputs[evidence.Check] = evidence.Output
	}
	return outputs, nil
}

// ProposalFilter selects proposals. The zero value selects the open ones.
type ProposalFilter struct {
	Closed bool
}

// Proposals lists a queue's proposals, newest first.
func (c *Client) Proposals(ctx context.Context, queue string, filter ProposalFilter) iter.Seq2[Proposal, error] {
	return paged(func(first int, after *string) ([]Proposal, pageEnd, error) {
		data, err := listProposals(ctx, c.prompt(), queue, filter.Closed, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, noQueue(queue))
		}
		return data.Queue.Proposals.Nodes, data.Queue.Proposals.PageInfo, nil
	})
}

// CheckProposal runs a proposal's checks again, against the target as it is now.
func (c *Client) CheckProposal(ctx context.Context, input CheckProposalInput) (ProposalPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := checkProposal(ctx, c.prompt(), input)
	return data.CheckProposal, err
}

// MarkProposal marks a branch as ready, or as not.
func (c *Client) MarkProposal(ctx context.Context, input MarkProposalInput) (ProposalPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := markProposal(ctx, c.prompt(), input)
	return data.MarkProposal, err
}
