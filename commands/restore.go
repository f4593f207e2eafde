package commands

import (
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
)

const restoreCause = "restore_backup"

// MarkRestored freezes every queue of a log that has just been restored, and lists them. Repeating it changes nothing.
func (s *Service) MarkRestored(ctx context.Context, restore queue.Restore) (frozen []queue.Key, err error) {
	states, err := s.LiveQueues(ctx)
	if err != nil {
		return nil, err
	}
	// Repositories come first, while the queues' streams still end as they do in the backup.
	if err := s.markRepositoriesRestored(ctx, restore, states); err != nil {
		return nil, err
	}
	for _, state := range states {
		if _, err := s.Record(ctx, state.Key, restoreCause, restore); err != nil {
			return nil, err
		}
		frozen = append(frozen, state.Key)
	}
	return frozen, nil
}

func (s *Service) markRepositoriesRestored(ctx context.Context, restore queue.Restore, states []queue.State) error {
	ends := map[repository.Key][]repository.QueueEnd{}
	for _, state := range states {
		latest, err := s.LatestOf(ctx, state.Key)
		if err != nil {
			return err
		}
		in := repository.Of(state.Settings)
		ends[in] = append(ends[in], repository.QueueEnd{Queue: state.Name, Event: latest.Revision})
	}
	for in, queues := range ends {
		if _, err := s.RecordRepository(ctx, in, restoreCause, repository.Restore{ID: restore.ID, TakenAt: restore.TakenAt, Queues: queues}); err != nil {
			return err
		}
	}
	return nil
}

// LiveQueues returns the state of every queue that is not archived.
func (s *Service) LiveQueues(ctx context.Context) ([]queue.State, error) {
	keys, _, err := s.Queues(ctx)
	if err != nil {
		return nil, err
	}
	states, err := s.readQueues(ctx, keys)
	return slices.DeleteFunc(states, func(state queue.State) bool { return state.Archived }), err
}

// Namesakes returns the states of a queue and of all that have its name, with every append that was made before the call.
func (s *Service) Namesakes(ctx context.Context, key queue.Key) ([]queue.State, error) {
	keys, _, err := s.Queues(ctx)
	if err != nil {
		return nil, err
	}
	return s.readQueues(ctx, append(slices.DeleteFunc(keys, func(other queue.Key) bool { return other.Name != key.Name }), key))
}

func (s *Service) readQueues(ctx context.Context, keys []queue.Key) (states []queue.State, err error) {
	seen := map[queue.Key]bool{}
	for _, key := range keys {
		if seen[key] {
			continue
		}
		seen[key] = true
		version, err := s.queues.read(ctx, key.Stream())
		if err != nil {
			return nil, err
		}
		if version.State.Exists() {
			states = append(states, version.State)
		}
	}
	return states, nil
}
