package projections

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

var (
	asAdmin   = EventFilter{Caller: access.Caller{Tenant: tenant, Role: access.Admin}}
	errEnough = errors.New("enough")
)

// feed runs a feed, from the log's head, that keeps so many decisions.
func (s *site) feed(capacity int) *Feed {
	feed := NewFeed(s.options(), s.head())
	feed.capacity = capacity
	s.background(feed.Run)
	return feed
}

// awaitFeed waits until a feed has the whole log.
func (s *site) awaitFeed(feed *Feed) {
	head := s.head()
	logtest.Eventually(s.t, "the feed reaches the head", func() bool {
		feed.mu.Lock()
		defer feed.mu.Unlock()
		return len(feed.recent) > 0 && feed.recent[len(feed.recent)-1].end == head
	})
}

// take reads a stream until it ends, or has given the last value wanted.
func take[T any](t *testing.T, stream Stream[T], isLast func(T) bool) (values []T, resume Position, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), logtest.Patience)
	defer cancel()
	resume, err = stream(ctx, func(value T) error {
		if values = append(values, value); isLast(value) {
			return errEnough
		}
		return nil
	})
	return values, resume, err
}

// wantEvents checks that a subscription begins with exactly these events.
func (s *site) wantEvents(feed *Feed, filter EventFilter, after Position, want []eventstore.Recorded) {
	s.t.Helper()
	stream, err := feed.Events(s.t.Context(), filter, &after)
	must(s.t, err)
	last := want[len(want)-1].Position
	events, _, err := take(s.t, stream, func(e *Event) bool { return e.Position.Compare(last) >= 0 })
	logtest.WantError(s.t, err, errEnough)
	got := make([]eventstore.Recorded, len(events))
	for i, e := range events {
		got[i] = e.Recorded
	}
	logtest.WantEvents(s.t, got, want)
}

func keep(events []eventstore.Recorded, wanted func(eventstore.Recorded) bool) []eventstore.Recorded {
	return slices.DeleteFunc(slices.Clone(events), func(stored eventstore.Recorded) bool { return !wanted(stored) })
}

func TestSubscriptionResumesExactlyFromEveryCursor(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, s *site) {
		q, other := s.history.Queue(tenant, "main"), s.history.Queue(tenant, "other")
		q.Work(1)
		feed := s.feed(12)
		other.Work(1)
		q.Work(1)
		s.awaitFeed(feed)

		events, ofMain := s.stored(), asAdmin
		ofMain.Queue = "main"
		cursor := eventstore.Start
		for i, stored := range events {
			s.wantEvents(feed, asAdmin, cursor, events[i:])
			s.wantEvents(feed, ofMain, cursor, keep(events[i:], func(e eventstore.Recorded) bool { return e.Stream == q.Key.Stream() }))
			cursor = stored.Position
		}
	})
}

func TestSubscriptionCrossesFromTheLogToMemoryWhileBothGrow(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *site) {
		q := s.history.Queue(tenant, "main")
		q.Work(20)
		feed := s.feed(1000)
		stream, err := feed.Events(t.Context(), asAdmin, &eventstore.Start)
		must(t, err)
		var got []eventstore.Recorded
		_, _, err = take(t, stream, func(e *Event) bool {
			if got = append(got, e.Recorded); len(got) < 80 {
				q.Add(uuid.NewString())
			}
			return len(got) == q.Events
		})
		logtest.WantError(t, err, errEnough)
		logtest.WantEvents(t, got, s.stored())
	})
}

func TestSlowSubscriberIsDroppedWithItsCursorAndSlowsNobody(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	feed, seen := s.feed(4), len(s.stored())
	slow, err := feed.Events(t.Context(), asAdmin, nil)
	must(t, err)
	q.Add("first")

	// While it is busy with its first event, another subscriber gets each later one as it comes.
	stalled := false
	got, resume, err := take(t, slow, func(*Event) bool {
		for i := 0; !stalled && i < 10; i++ {
			before := s.head()
			q.Add(uuid.NewString())
			s.wantEvents(feed, asAdmin, before, s.stored()[q.Events-1:])
		}
		stalled = true
		return false
	})
	wantFault(t, err, fault.ResourceExhausted, "fell too far behind")
	s.wantEvents(feed, asAdmin, resume, s.stored()[seen+len(got):])
}

func TestFiltersInTheLogAndInMemory(t *testing.T) {
	s := onPostgres(t)
	memory := s.feed(1000)
	q := s.history.Queue(tenant, "main")
	s.history.Queue("other", "main").Work(1)
	s.history.CreateToken("other", "theirs", access.Admin)
	s.history.CreateToken(tenant, "ours", access.Admin)
	q.Work(1)
	middle := q.Now
	q.Work(20)
	s.awaitFeed(memory)

	with := func(change func(*EventFilter)) EventFilter { filter := asAdmin; change(&filter); return filter }
	type test struct {
		filter EventFilter
		wanted func(eventstore.Recorded, eventstore.Header) bool
	}
	for _, c := range []test{
		{asAdmin, func(eventstore.Recorded, eventstore.Header) bool { return true }},
		{with(func(f *EventFilter) { f.Caller.Role = access.Operator }), func(e eventstore.Recorded, _ eventstore.Header) bool {
			return e.Stream != access.TokenStream
		}},
		{with(func(f *EventFilter) { f.On = []string{"check", "item.completed"} }), func(e eventstore.Recorded, _ eventstore.Header) bool {
			return strings.HasPrefix(e.Type, "check.") || e.Type == "item.completed"
		}},
		{with(func(f *EventFilter) { f.Actor = queuetest.CI }), func(_ eventstore.Recorded, h eventstore.Header) bool { return h.Actor == queuetest.CI }},
		{with(func(f *EventFilter) { f.Since = middle }), func(_ eventstore.Recorded, h eventstore.Header) bool { return h.At.Compare(middle) >= 0 }},
		{with(func(f *EventFilter) { f.Until = middle }), func(_ eventstore.Recorded, h eventstore.Header) bool { return h.At.Compare(middle) < 0 }},
	} {
		want := keep(s.stored(), func(stored eventstore.Recorded) bool {
			header, err := eventstore.Open(stored)
			return err == nil && header.Tenant == tenant && c.wanted(stored, header)
		})
		s.wantEvents(memory, c.filter, eventstore.Start, want)
		s.wantEvents(NewFeed(s.options(), s.head()), c.filter, eventstore.Start, want)
	}
	last := &Event{Header: eventstore.Header{Origin: eventstore.Origin{Tenant: tenant, At: middle}}}
	if with(func(f *EventFilter) { f.Until = middle }).Matches(last) {
		t.Error("the end of a period is inside it")
	}

	refuse := func(code fault.Code, words string, change func(*EventFilter)) {
		_, err := memory.Events(t.Context(), with(change), nil)
		wantFault(t, err, code, words)
	}
	refuse(fault.InvalidArgument, `no event is named "item.complete"`, func(f *EventFilter) { f.On = []string{"item.complete"} })
	refuse(fault.InvalidArgument, "ends before it begins", func(f *EventFilter) { f.Since, f.Until = middle, middle.Add(-time.Second) })
	refuse(fault.NotFound, "main", func(f *EventFilter) { f.Caller.Tenant, f.Queue = "third", "main" })
	_, err := memory.Events(t.Context(), asAdmin, &Position{Commit: 1 << 40, Prepare: 1 << 40})
	wantFault(t, err, fault.FailedPrecondition, "the log has no event at")
}

func TestDamagedEventEndsOnlySubscriptionsThatCouldIncludeIt(t *testing.T) {
	s := onPostgres(t)
	memory := s.feed(1000)
	ours, theirs := s.history.Queue(tenant, "main"), s.history.Queue("other", "main")
	spoilers[brokenHash](theirs)
	ours.Add("later")
	s.awaitFeed(memory)

	for _, feed := range []*Feed{memory, NewFeed(s.options(), s.head())} {
		events := s.stored()
		s.wantEvents(feed, asAdmin, eventstore.Start, slices.Concat(events[:2], events[len(events)-1:]))
		stream, err := feed.Events(t.Context(), EventFilter{Caller: access.Caller{Tenant: "other", Role: access.Admin}}, &eventstore.Start)
		must(t, err)
		_, _, err = take(t, stream, func(*Event) bool { return false })
		wantFault(t, err, fault.Internal, brokenHash)
	}
}

func TestTrainsGiveThePresentAndThenEveryDecision(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *site) {
		q, other := s.history.Queue(tenant, "main"), s.history.Queue("other", "main")
		feed := s.feed(1000)
		q.Add("first")
		stream, err := feed.Trains(t.Context(), q.Key)
		must(t, err)
		want, store := []queue.State{q.State}, q.Store
		q.Store = func(next eventstore.Append) {
			if store(next); next.Stream == q.Key.Stream() {
				want = append(want, q.State)
			}
		}
		other.Add("theirs")
		q.Land()
		spoilers["is not live"](q)

		trains, _, err := take(t, stream, func(*Train) bool { return false })
		wantFault(t, err, fault.Internal, "is not live")
		var got []*queue.State
		for _, train := range trains {
			state, _, _ := train.View.Moment()
			got = append(got, state)
		}
		wantSame(t, "the states", got, want[:len(want)-1])
		if last := trains[len(trains)-1]; !slices.Contains(last.Events, "item.completed") || last.Changed[0].State != queue.ItemCompleted {
			t.Errorf("the landing came as %v, changing %v", last.Events, last.Changed)
		}
		_, err = feed.Trains(t.Context(), queue.Key{Tenant: "third", Name: "main"})
		wantFault(t, err, fault.NotFound, "main")
	})
}
