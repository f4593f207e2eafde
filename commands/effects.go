package commands

import (
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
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

// WatchRepository is Watch for a repository.
func (s *Service) WatchRepository(ctx context.Context, key repository.Key) (repository.State, <-chan struct{}, error) {
	return s.repositories.watch(ctx, key.Stream())
}

// RecordRepository is Record for a repository.
func (s *Service) RecordRepository(ctx context.Context, key repository.Key, cause string, command repository.Command) (RepositoryOutcome, error) {
	return s.decideRepository(ctx, system(key.Tenant), key, cause, command)
}

// QueuesIn is Queues for one repository.
func (s *Service) QueuesIn(ctx context.Context, in repository.Key) (keys []queue.Key, err error) {
	reservations, _, err := s.reservations.watch(ctx, reservation.Stream)
	for _, claim := range reservations.In(in.Identity) {
		if key := claim.Key(); key.Tenant == in.Tenant && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, err
}
