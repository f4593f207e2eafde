package commands

import (
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
)

// Lookout keeps the record of repositories up to date.
type Lookout interface {
	// LookNow returns once a queue's repository has been read again, or that has taken too long.
	LookNow(ctx context.Context, key queue.Key)
}

// repositoryOf authorizes a request about a queue's pipelines. With fresh, what was pushed a moment ago is in force.
func (s *Service) repositoryOf(ctx context.Context, request Request, permission access.Permission, name string, fresh bool) (repository.Key, error) {
	if err := authorize(request, permission, name); err != nil {
		return repository.Key{}, err
	}
	state, _, err := s.Watch(ctx, request.queue(name))
	if err == nil && !state.Exists() {
		err = queue.NoSuchQueue(name)
	}
	if err == nil && fresh && s.ports.Lookout != nil {
		s.ports.Lookout.LookNow(ctx, state.Key)
	}
	return repository.Of(state.Settings), err
}

// Pipelines lists those of a queue's target.
func (s *Service) Pipelines(ctx context.Context, caller access.Caller, name string, fresh bool) ([]repository.Pipeline, error) {
	key, err := s.repositoryOf(ctx, Request{Caller: caller}, access.Read, name, fresh)
	if err != nil {
		return nil, err
	}
	state, _, err := s.WatchRepository(ctx, key)
	return state.PipelinesOf(name), err
}

func (s *Service) steer(
	ctx context.Context, request Request, permission access.Permission, name, cause string, fresh bool, command repository.Command,
) (RepositoryOutcome, error) {
	key, err := s.repositoryOf(ctx, request, permission, name, fresh)
	if err != nil {
		return RepositoryOutcome{}, err
	}
	return s.decideRepository(ctx, request, key, cause, command)
}

// administerRepository is steer for the repository's admin. A repository is more than one queue, so a role on a queue
// does not make one.
func (s *Service) administerRepository(ctx context.Context, request Request, name, cause string, fresh bool, command repository.Command) (RepositoryOutcome, error) {
	if err := request.Caller.Require(access.Administer); err != nil {
		return RepositoryOutcome{}, err
	}
	return s.steer(ctx, request, access.Administer, name, cause, fresh, command)
}

// DispatchPipeline starts a run.
func (s *Service) DispatchPipeline(ctx context.Context, request Request, command repository.Dispatch) (RepositoryOutcome, error) {
	return s.administerRepository(ctx, request, command.Queue, "dispatch_pipeline", true, command)
}

// SetSchedule enables or disables a pipeline's schedule.
func (s *Service) SetSchedule(ctx context.Context, request Request, command repository.SetSchedule) (RepositoryOutcome, error) {
	return s.administerRepository(ctx, request, command.Queue, "set_schedule", command.Enabled, command)
}

// ReleaseRun lets a run go on that was held as part of a possible loop.
func (s *Service) ReleaseRun(ctx context.Context, request Request, command repository.Release) (RepositoryOutcome, error) {
	return s.administerRepository(ctx, request, command.Queue, "release_run", false, command)
}

// CancelRun ends a run.
func (s *Service) CancelRun(ctx context.Context, request Request, command repository.Cancel) (RepositoryOutcome, error) {
	return s.steer(ctx, request, access.Pause, command.Queue, "cancel_run", false, command)
}
