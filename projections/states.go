package projections

import (
	"context"
	"fmt"
	"sync"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

type (
	queueLoader  = aggregate.Loader[queue.State, event.Event]
	queueVersion = aggregate.Version[queue.State]
	queueEntry   = aggregate.Entry[event.Event]
)

func newQueueLoader(log eventstore.Log, snapshots aggregate.Snapshots) queueLoader {
	kind := aggregate.Kind[queue.State, event.Event]{SnapshotFormat: queue.SnapshotFormat, Decode: queue.Events.Restore, Fold: queue.Fold}
	return queueLoader{Kind: kind, Log: log, Snapshots: snapshots}
}

// states keeps the latest folded version of each queue's stream.
type states struct {
	loader   queueLoader
	mu       sync.Mutex
	versions map[string]*queueVersion
}

func newStates(loader queueLoader) *states {
	return &states{loader: loader, versions: map[string]*queueVersion{}}
}

func (s *states) cached(stream string) *queueVersion {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.versions[stream]
}

func (s *states) keep(stream string, version *queueVersion) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := s.versions[stream]; kept == nil || kept.Tip.Revision < version.Tip.Revision {
		s.versions[stream] = version
	}
}

// at returns a stream's version at a revision that ends an append. It is the caller's own copy.
func (s *states) at(ctx context.Context, stream string, revision eventstore.Revision) (*queueVersion, error) {
	version := aggregate.Empty[queue.State]()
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
func (s *states) atLeast(ctx context.Context, stream string, revision eventstore.Revision) (*queueVersion, error) {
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
func (s *states) advance(ctx context.Context, batch map[string]*queueVersion, entry queueEntry) (version *queueVersion, err error) {
	if version = batch[entry.Stream]; version == nil {
		if version, err = s.at(ctx, entry.Stream, entry.Revision-1); err != nil {
			return nil, err
		}
		batch[entry.Stream] = version
	}
	*version, err = s.loader.Advance(*version, entry)
	return version, err
}
