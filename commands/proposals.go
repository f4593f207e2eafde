package commands

import (
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
)

// CheckProposal runs a proposal's checks again.
func (s *Service) CheckProposal(ctx context.Context, request Request, name string, command queue.CheckProposal) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Enqueue, name, "check_proposal", command)
}

// MarkProposal says whether a branch is ready.
func (s *Service) MarkProposal(ctx context.Context, request Request, name string, command queue.MarkProposal) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Enqueue, name, "mark_proposal", command)
}
