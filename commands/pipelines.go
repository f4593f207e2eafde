package commands

import (
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/eventstore"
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

// These serve the reactors.

// QueueAt is a queue's state, and the revision of its last event.
type QueueAt struct {
	*queue.State
	Revision int64
}

// LatestOf is Watch for a reader of the queue's events. A queue that does not exist has an empty state.
func (s *Service) LatestOf(ctx context.Context, key queue.Key) (QueueAt, error) {
	if _, _, err := s.Watch(ctx, key); err != nil {
		return QueueAt{}, err
	}
	if version := s.queues.held(key.Stream()); version != nil {
		return QueueAt{&version.State, int64(version.Tip.Revision)}, nil
	}
	return QueueAt{State: &queue.State{}}, nil
}

// OfferEvents offers a queue's events after a revision to its pipelines, up to the queue as it was given.
func (s *Service) OfferEvents(ctx context.Context, q QueueAt, after int64) error {
	key := repository.Of(q.Settings)
	state, _, err := s.WatchRepository(ctx, key)
	if _, listening := state.HeardUntil(q.Name); err != nil || !listening || after >= q.Revision {
		return err
	}
	for stored, err := range s.ports.Log.ReadStream(ctx, q.Stream(), eventstore.Revision(after)) {
		revision := int64(stored.Revision)
		if err != nil || revision > q.Revision {
			return classify(err)
		}
		if !state.Awaits(q.Name, stored.Type, revision) {
			continue
		}
		entry, err := s.queues.loader.Open(stored)
		if err == nil {
			err = s.offer(ctx, q, revision, entry.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) offer(ctx context.Context, q QueueAt, revision int64, e event.Event) error {
	_, err := s.RecordRepository(ctx, repository.Of(q.Settings), "trigger_pipelines", repository.Hear{Queue: q.Name, Revision: revision, Event: e, Head: q.Head})
	return err
}
