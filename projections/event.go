package projections

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/reservation"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/eventstore"
)

// Event is a stored event whose hash has been checked, with the queue that it is about.
type Event struct {
	eventstore.Recorded
	eventstore.Header
	// Queue is empty for an event of another stream than a queue's. So is Remote, except for the URL of a repository's.
	Queue  string
	Remote repo.Remote
}

// Catalogs has the events of each kind of stream.
func Catalogs() []event.Catalog {
	return []event.Catalog{queue.Events, repository.Events, reservation.Events, access.Events, webhook.Events}
}

// EventNames lists the events of every kind of stream.
func EventNames() (names []string) {
	for _, catalog := range Catalogs() {
		names = append(names, catalog.Names()...)
	}
	slices.Sort(names)
	return names
}

// EventFilter chooses among the events that a caller may see. Its other fields' zero values let all through.
type EventFilter struct {
	Caller access.Caller
	// On holds nouns and whole names.
	On           []string
	Queue, Actor string
	// Since is inclusive, and Until exclusive.
	Since, Until time.Time
}

// maySee keeps a queue's events to its readers, and those about access and webhooks to who may list them.
func (f EventFilter) maySee(stream string) bool {
	if stream == access.TokenStream || stream == webhook.Stream {
		return f.Caller.Can(access.Administer)
	}
	var name string
	if key, isQueue := queue.KeyOf(stream); isQueue {
		name = key.Name
	}
	return f.Caller.CanOn(access.Read, name)
}

// Matches reports whether an event passes the filter.
func (f EventFilter) Matches(e *Event) bool {
	return e.Tenant == f.Caller.Tenant && f.maySee(e.Stream) && event.Matches(e.Type, f.On) &&
		(f.Queue == "" || e.Queue == f.Queue) && (f.Actor == "" || e.Actor == f.Actor) &&
		!e.At.Before(f.Since) && (f.Until.IsZero() || e.At.Before(f.Until))
}

// rulesOut reports whether a stream's name alone shows that none of its events pass. A damaged event there is then
// neither the caller's to know of, nor a reason to stop.
func (f EventFilter) rulesOut(stream string) bool {
	if key, isQueue := queue.KeyOf(stream); isQueue {
		return key.Tenant != f.Caller.Tenant || f.Queue != "" && key.Name != f.Queue || !f.maySee(stream)
	}
	if tenant, isRepository := repository.TenantOf(stream); isRepository && tenant != f.Caller.Tenant {
		return true
	}
	return f.Queue != "" || !f.maySee(stream)
}

// CheckFilter refuses a filter that could only ever match nothing, since silence would look like an answer.
func (f *Feed) CheckFilter(ctx context.Context, filter EventFilter) error {
	names := EventNames()
	if len(filter.On) > 2*len(names) {
		return fault.New(fault.InvalidArgument, "the filter names %d events, which is more than there are", len(filter.On))
	}
	for _, pattern := range filter.On {
		if err := event.CheckPattern(pattern, names); err != nil {
			return err
		}
	}
	if err := queue.CheckFilter(filter.Queue, filter.On); err != nil {
		return err
	}
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return fault.New(fault.InvalidArgument, "the period ends before it begins")
	}
	if filter.Queue == "" {
		return nil
	}
	if err := filter.Caller.RequireOn(access.Read, filter.Queue); err != nil {
		return err
	}
	if text.CheckName("queue", filter.Queue) == nil {
		remote, err := f.remoteOf(ctx, queue.Key{Tenant: filter.Caller.Tenant, Name: filter.Queue}.Stream())
		if err != nil || remote.URL != "" {
			return unavailable(err)
		}
	}
	return queue.NoSuchQueue(filter.Queue)
}

// CheckCursor refuses a position that this log does not have. Reading on from one would skip events silently.
func (f *Feed) CheckCursor(ctx context.Context, after Position) error {
	if after == eventstore.Start {
		return nil
	}
	if _, found, err := f.log.At(ctx, after); err != nil || found {
		return unavailable(err)
	}
	return fault.New(fault.FailedPrecondition, "the log has no event at %s; positions do not survive a move to another log, or a restore", after).
		Try("start again from %s, and skip the events whose ids you have seen", eventstore.Start)
}

// Head is the position of the log's last event.
func (f *Feed) Head(ctx context.Context) (Position, error) {
	head, err := f.log.Head(ctx)
	return head, unavailable(err)
}

// Past yields stored events after a position, in constant memory. With a queue's name it may leave out those of
// other streams; the caller does the rest of the filtering.
func (f *Feed) Past(ctx context.Context, filter EventFilter, after Position) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		stored, err := f.source(ctx, filter, after)
		if err != nil {
			yield(nil, unavailable(err))
			return
		}
		f.openAll(ctx, filter, stored)(yield)
	}
}

// Latest is Past the other way: the events before a position, or from the head, newest first.
func (f *Feed) Latest(ctx context.Context, filter EventFilter, before Position) iter.Seq2[*Event, error] {
	return f.openAll(ctx, filter, f.log.ReadBack(ctx, before))
}

func (f *Feed) openAll(ctx context.Context, filter EventFilter, stored iter.Seq2[eventstore.Recorded, error]) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		for recorded, err := range stored {
			var e *Event
			if err == nil {
				e, err = f.Open(ctx, recorded)
			}
			if errors.Is(err, eventstore.ErrBrokenChain) && filter.rulesOut(recorded.Stream) {
				continue
			}
			if !yield(e, unavailable(err)) || err != nil {
				return
			}
		}
	}
}

func (f *Feed) source(ctx context.Context, filter EventFilter, after Position) (iter.Seq2[eventstore.Recorded, error], error) {
	if filter.Queue == "" {
		return f.log.ReadAll(ctx, after), nil
	}
	stream := queue.Key{Tenant: filter.Caller.Tenant, Name: filter.Queue}.Stream()
	if after == eventstore.Start {
		return f.log.ReadStream(ctx, stream, eventstore.NoStream), nil
	}
	last, _, err := f.log.At(ctx, after)
	if last.Stream == stream {
		return f.log.ReadStream(ctx, stream, last.Revision), err
	}
	return f.log.ReadAll(ctx, after), err
}

// Open checks a stored event, and adds the queue that it is about.
func (f *Feed) Open(ctx context.Context, recorded eventstore.Recorded) (*Event, error) {
	header, err := eventstore.Open(recorded)
	if err != nil {
		return nil, fault.New(fault.Internal, "%v", err).Because(err)
	}
	e := &Event{Recorded: recorded, Header: header}
	if key, isQueue := queue.KeyOf(recorded.Stream); isQueue {
		e.Queue = key.Name
		e.Remote, err = f.remoteOf(ctx, recorded.Stream)
	} else if _, isRepository := repository.TenantOf(recorded.Stream); isRepository {
		e.Remote, err = f.remoteOf(ctx, recorded.Stream)
	}
	return e, err
}

// remoteOf needs only a stream's first event, so the events of one that cannot be folded can still be read.
func (f *Feed) remoteOf(ctx context.Context, stream string) (repo.Remote, error) {
	if known, found := f.remotes.Load(stream); found {
		remote, _ := known.(repo.Remote)
		return remote, nil
	}
	for first, err := range f.log.ReadStream(ctx, stream, eventstore.NoStream) {
		if err != nil {
			return repo.Remote{}, err
		}
		entry, _ := f.states.loader.Open(first)
		created, _ := entry.Value.Payload.(queue.Created)
		remote := created.Remote
		payload, _ := repository.Events.Decode(first.Type, entry.Header.SchemaVersion, first.Data)
		if watched, isRepository := payload.(repository.Watched); isRepository {
			remote.URL = watched.URL
		}
		f.remotes.Store(stream, remote)
		return remote, nil
	}
	return repo.Remote{}, nil
}
