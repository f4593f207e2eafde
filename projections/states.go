package projections

import (
	"context"
	"fmt"
	"sync"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

type (
	queueLoader  = aggregate.Loader[queue.State, event.Event]
	queueVersion = aggregate.Version[queue.State]
	foldEntry    = aggregate.Entry[event.Event]
)

func newQueueLoader(log eventstore.Log, snapshots aggregate.Snapshots) queueLoader {
	kind := aggregate.Kind[queue.State, event.Event]{SnapshotFormat: queue.SnapshotFormat, Decode: queue.Events.Restore, Fold: queue.Fold}
	return queueLoader{Kind: kind, Log: log, Snapshots: snapshots}
}

// states are the versions of queues.
type states = versions[queue.State]

func newRepositoryVersions(beside queueLoader) *versions[repository.State] {
	kind := aggregate.Kind[repository.State, event.Event]{SnapshotFormat: repository.SnapshotFormat, Decode: repository.Events.Restore, Fold: repository.Fold}
	return newVersions(aggregate.Loader[repository.State, event.Event]{Kind: kind, Log: beside.Log, Snapshots: beside.Snapshots})
}

// versions keeps the latest folded version of each stream of one kind.
type versions[S any] struct {
	loader   aggregate.Loader[S, event.Event]
	mu       sync.Mutex
	versions map[string]*aggregate.Version[S]
}

func newVersions[S any](loader aggregate.Loader[S, event.Event]) *versions[S] {
	return &versions[S]{loader: loader, versions: map[string]*aggregate.Version[S]{}}
}

func (s *versions[S]) cached(stream string) *aggregate.Version[S] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.versions[stream]
}

func (s *versions[S]) keep(stream string, version *aggregate.Version[S]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := s.versions[stream]; kept == nil || kept.Tip.Revision < version.Tip.Revision {
		s.versions[stream] = version
	}
}

// at returns a stream's version at a revision that ends an append. It is the caller's own copy.
func (s *versions[S]) at(ctx context.Context, stream string, revision eventstore.Revision) (*aggregate.Version[S], error) {
	version := aggregate.Empty[S]()
	bound := aggregate.Latest
	bound.Revision = revision
	var err error
	switch cached := s.cached(stream); {
	case revision == eventstore.NoStream:
	case cached != nil && cached.Tip.Revision <= revision:
		version, err = s.loader.CatchUp(ctx, stream, *cached, bound)
	default:
		version, _, err = s.loader.Load(ctx, stream, bound)
	}
	if err == nil && version.Tip.Revision != revision {
		err = fmt.Errorf("the log has no append of %s that ends at revision %d", stream, revision)
	}
	return &version, err
}

// atLeast returns a stream's version at a revision, or a later one.
func (s *versions[S]) atLeast(ctx context.Context, stream string, revision eventstore.Revision) (*aggregate.Version[S], error) {
	if cached := s.cached(stream); cached != nil && cached.Tip.Revision >= revision {
		return cached, nil
	}
	version, err := s.at(ctx, stream, revision)
	if err == nil {
		s.keep(stream, version)
	}
	return version, err
}

// advance folds an entry over the versions of a batch, which may end in the middle of an append. A state is large,
// so each of those is overwritten in place.
func (s *versions[S]) advance(ctx context.Context, batch map[string]*aggregate.Version[S], entry foldEntry) (version *aggregate.Version[S], err error) {
	if version = batch[entry.Stream]; version == nil {
		if version, err = s.at(ctx, entry.Stream, entry.Revision-1); err != nil {
			return nil, err
		}
		batch[entry.Stream] = version
	}
	*version, err = s.loader.Advance(*version, entry)
	return version, err
}
