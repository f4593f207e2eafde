package commands

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
)

// Examine compares a queue with its remote, and changes nothing. The position is that of the queue's latest event.
func (s *Service) Examine(ctx context.Context, caller access.Caller, name string) (queue.Examination, eventstore.Position, error) {
	before, _, err := s.load(ctx, Request{Caller: caller}, access.Read, name)
	if err != nil {
		return queue.Examination{}, before.Position, err
	}
	tips, err := s.ports.Git.ReadRefs(ctx, before.State.Remote, before.State.RefsToExamine())
	if err != nil {
		return queue.Examination{}, before.Position, err
	}
	after, err := s.queues.read(ctx, before.State.Stream())
	return before.State.Examine(tips, after.State, time.Now()), after.Position, err
}
