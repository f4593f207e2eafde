package commands

import (
	"context"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/repository"
)

// RepositoryOutcome is a decision about a repository.
type RepositoryOutcome = Outcome[repository.State]

func (s *Service) decideRepository(ctx context.Context, request Request, key repository.Key, cause string, command repository.Command) (RepositoryOutcome, error) {
	return s.repositories.update(ctx, key.Stream(), request, cause, func(state repository.State, stamp event.Stamp) ([]event.Payload, error) {
		return repository.Decide(state, stamp, command)
	})
}
