package commands

import (
	"context"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/reservation"
)

// These serve the reactors, which act as Interlock itself and need no permission.

// Queues lists every queue that holds, or last held, a target. The channel is closed when there may be more.
func (s *Service) Queues(ctx context.Context) ([]queue.Key, <-chan struct{}, error) {
	reservations, changed, err := s.reservations.watch(ctx, reservation.Stream)
	var keys []queue.Key
	for _, claim := range reservations.Claims.All() {
		keys = append(keys, claim.Key())
	}
	return keys, changed, err
}

// Watch returns a queue's latest known state, and a channel that is closed when there may be a later one.
func (s *Service) Watch(ctx context.Context, key queue.Key) (queue.State, <-chan struct{}, error) {
	return s.queues.watch(ctx, key.Stream())
}

// Record decides on what a reactor found or did.
func (s *Service) Record(ctx context.Context, key queue.Key, cause string, command queue.Command) (QueueOutcome, error) {
	return s.decide(ctx, system(key.Tenant), key.Name, cause, command)
}
