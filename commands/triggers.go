package commands

import (
	"context"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/eventstore"
)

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
