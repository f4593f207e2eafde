package commands

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

// snapshotInterval is how many events a stream may gain before its state is saved again.
const snapshotInterval = 250

// streams caches the latest version of each stream of one kind. A cached version may be behind the log;
// appending at its exact revision is what makes deciding on it safe.
type streams[S any] struct {
	loader aggregate.Loader[S, event.Event]
	logger *slog.Logger
	// appended, unless nil, sees each event as it is folded, and returns what to call once that has been stored.
	appended func(S, event.Event) func()

	mu    sync.Mutex
	slots map[string]*slot[S]
	// changed is closed, and replaced, when any slot's is.
	changed chan struct{}
}

type slot[S any] struct {
	stream string
	// turn admits one loader or writer at a time, and guards saved.
	turn  chan struct{}
	saved eventstore.Revision

	// The rest is guarded by streams.mu. version is nil until it is loaded.
	version *aggregate.Version[S]
	// heard is the highest revision that the log is known to have.
	heard   eventstore.Revision
	changed chan struct{}
	users   int
}

func newStreams[S any](ports Options, snapshotFormat string, catalog event.Catalog, fold func(S, event.Event) S) *streams[S] {
	kind := aggregate.Kind[S, event.Event]{SnapshotFormat: snapshotFormat, Decode: catalog.Restore, Fold: fold}
	return &streams[S]{
		loader: aggregate.Loader[S, event.Event]{Kind: kind, Log: ports.Log, Snapshots: ports.Snapshots},
		logger: ports.Logger, slots: map[string]*slot[S]{}, changed: make(chan struct{}),
	}
}

// withTurn runs use as the stream's only loader or writer in this process.
func (s *streams[S]) withTurn(ctx context.Context, stream string, use func(*slot[S]) error) error {
	s.mu.Lock()
	held := s.slots[stream]
	if held == nil {
		held = &slot[S]{stream: stream, turn: make(chan struct{}, 1), heard: eventstore.NoStream, changed: make(chan struct{})}
		s.slots[stream] = held
	}
	held.users++
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		// Callers name streams, so one that does not exist must leave nothing behind.
		if held.users--; held.users == 0 && (held.version == nil || held.version.Tip.Revision == eventstore.NoStream) {
			delete(s.slots, stream)
		}
	}()

	select {
	case held.turn <- struct{}{}:
		defer func() { <-held.turn }()
		return classify(use(held))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// classify gives the log's errors their codes.
func classify(err error) error {
	switch {
	case errors.Is(err, eventstore.ErrUnavailable), errors.Is(err, eventstore.ErrClosed):
		return fault.New(fault.Unavailable, "the event log cannot be reached, so a change may or may not have been recorded").
			Try("repeat the request, which is safe").Because(err)
	case errors.Is(err, eventstore.ErrTooLarge):
		return fault.New(fault.ResourceExhausted, "the request would record more than 1 MiB at once").Try("ask for fewer changes at a time").Because(err)
	}
	return err
}

// refresh brings a slot up to date with the log. The caller has the turn.
func (s *streams[S]) refresh(ctx context.Context, held *slot[S]) (version aggregate.Version[S], err error) {
	if cached, _ := s.peek(held); cached != nil {
		version, err = s.loader.CatchUp(ctx, held.stream, *cached, aggregate.Latest)
	} else {
		version, held.saved, err = s.loader.Load(ctx, held.stream, aggregate.Latest)
	}
	if err == nil {
		s.publish(ctx, held, version)
	}
	return version, err
}

// peek returns a slot's version, and whether the log is not known to be ahead of it.
func (s *streams[S]) peek(held *slot[S]) (version *aggregate.Version[S], current bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return held.version, held.isCurrent()
}

func (held *slot[S]) isCurrent() bool {
	return held.version != nil && held.version.Tip.Revision >= held.heard
}

func (s *streams[S]) publish(ctx context.Context, held *slot[S], version aggregate.Version[S]) {
	s.mu.Lock()
	moved := version.Tip.Revision != eventstore.NoStream && (held.version == nil || held.version.Tip != version.Tip)
	held.version = &version
	if moved {
		s.wake(held)
	}
	s.mu.Unlock()

	if s.loader.SnapshotFormat != "" && version.Tip.Revision-held.saved >= snapshotInterval {
		held.saved = version.Tip.Revision
		if err := s.loader.Save(ctx, held.stream, version, time.Now()); err != nil && ctx.Err() == nil {
			s.logger.Warn("a snapshot was not saved", "stream", held.stream, "error", err)
		}
	}
}

func (s *streams[S]) wake(held *slot[S]) {
	if held != nil {
		close(held.changed)
		held.changed = make(chan struct{})
	}
	close(s.changed)
	s.changed = make(chan struct{})
}

// hear notes that the log has an event, and wakes those who watch a state that lacks it.
func (s *streams[S]) hear(stored eventstore.Recorded) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.slots[stored.Stream]
	if held != nil {
		held.heard = max(held.heard, stored.Revision)
	}
	if held == nil || !held.isCurrent() {
		s.wake(held)
	}
}

// watch returns a stream's latest known state, and a channel that is closed when there may be a later one.
// It reads the log only when the cache is known to be behind.
func (s *streams[S]) watch(ctx context.Context, stream string) (state S, changed <-chan struct{}, err error) {
	s.mu.Lock()
	if held := s.slots[stream]; held != nil && held.isCurrent() && held.version.Tip.Revision != eventstore.NoStream {
		defer s.mu.Unlock()
		return held.version.State, held.changed, nil
	}
	// A stream that does not exist has no lasting slot to wait on.
	changed = s.changed
	s.mu.Unlock()

	err = s.withTurn(ctx, stream, func(held *slot[S]) error {
		version, current := s.peek(held)
		if !current {
			refreshed, err := s.refresh(ctx, held)
			if err != nil {
				return err
			}
			version = &refreshed
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if state = version.State; held.isCurrent() && version.Tip.Revision != eventstore.NoStream {
			changed = held.changed
		}
		return nil
	})
	return state, changed, err
}

// read returns a stream's state with every append that was made before the call.
func (s *streams[S]) read(ctx context.Context, stream string) (version aggregate.Version[S], err error) {
	err = s.withTurn(ctx, stream, func(held *slot[S]) error {
		version, err = s.refresh(ctx, held)
		return err
	})
	return version, err
}

// cached returns the states at hand, and a channel that is closed when any of them changes.
func (s *streams[S]) cached() ([]*aggregate.Version[S], <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions := make([]*aggregate.Version[S], 0, len(s.slots))
	for _, held := range s.slots {
		if held.version != nil {
			versions = append(versions, held.version)
		}
	}
	return versions, s.changed
}

// held returns one stream's version if it is at hand, or nil.
func (s *streams[S]) held(stream string) *aggregate.Version[S] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.slots[stream]; held != nil {
		return held.version
	}
	return nil
}
