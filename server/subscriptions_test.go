package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
)

const (
	trainQuery = `subscription { train(queue: "app") {
		position events changedItems { change state } queue { operationalState line { nodes { change state } } }
	} }`
	eventsQuery = `subscription ($on: [String!], $after: LogPosition, $queue: String) {
		events(on: $on, after: $after, queue: $queue) { id event queue repo at actor payload position }
	}`
)

var logStart = eventstore.Start.String()

type itemState struct{ Change, State string }

type train struct {
	Position     string
	Events       []string
	ChangedItems []itemState
	Queue        struct {
		OperationalState string
		Line             struct{ Nodes []itemState }
	}
}

type envelope struct {
	ID, Event, Queue, Repo, Actor, Position string
	Payload                                 struct{ Reason string }
}

func (s stream) nextEvent() envelope {
	s.t.Helper()
	return pick[envelope](s.next(), "events")
}

func TestTrainGivesThePictureAndThenEveryChange(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, s *site, subscribe subscriber) {
		s.operate("app", "FROZEN").ok()
		s.enqueue("app", "change")
		before := s.head()
		trains := subscribe(s.caller, trainQuery, nil)
		last := pick[train](trains.next(), "train")
		equal(t, "the first picture", fmt.Sprint(last.Events, last.Queue), "[] {FROZEN {[{change WAITING}]}}")

		s.createQueue("other", externalCheck)
		s.operate("app", "ACTIVE").ok()
		s.report("change", "PASSED")
		s.awaitItem("app", "change", "COMPLETED")

		// The pictures are read late, and each must still show its own moment.
		var events, states []string
		for len(last.Queue.Line.Nodes) > 0 {
			next := pick[train](trains.next(), "train")
			if next.Position <= last.Position {
				t.Errorf("the position went from %s to %s", last.Position, next.Position)
			}
			for _, item := range next.Queue.Line.Nodes {
				states = append(states, item.State)
			}
			last, events = next, append(events, next.Events...)
		}
		equal(t, "the states in line", slices.Compact(states), []string{"WAITING", "PREPARING", "VALIDATING", "READY", "SUBMITTING", "SUBMITTED"})
		equal(t, "the last change", last.ChangedItems, []itemState{{"change", "COMPLETED"}})
		stored := sql[string](s, fmt.Sprintf("SELECT type FROM events WHERE position > %d AND stream LIKE '%%app' ORDER BY position", before))
		equal(t, "the events", events, stored[:min(len(events), len(stored))])
	})
}

func TestEventsAreFiltered(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, s *site, subscribe subscriber) {
		s.createQueue("other", externalCheck)
		viewer := s.newToken("viewer", access.Viewer)
		s.mutate("setOperationalState", object{"queue": "app", "state": "PAUSED", "reason": "Lunch."}).ok()

		cases := []struct {
			who    caller
			filter object
			want   string
		}{
			{s.caller, object{"on": []string{"queue"}}, "queue.created app, queue.created other, queue.paused app, queue.paused other, queue.frozen app"},
			{s.caller, object{"queue": "app"}, "queue.created app, queue.paused app, queue.frozen app"},
			{s.caller, object{"on": []string{"token", "queue.frozen"}}, "token.created, token.created, token.created, queue.frozen app"},
			{viewer, object{"on": []string{"token", "queue.frozen"}}, "queue.frozen app"},
		}
		var streams []stream
		for _, c := range cases {
			streams = append(streams, subscribe(c.who, eventsQuery, with(c.filter, "after", logStart)))
		}
		s.newToken("later", access.Viewer)
		s.operate("other", "PAUSED").ok()
		s.operate("app", "FROZEN").ok()
		for i, c := range cases {
			var got []string
			for !slices.Contains(got, "queue.frozen app") {
				e := streams[i].nextEvent()
				got = append(got, strings.TrimSpace(e.Event+" "+e.Queue))
			}
			equal(t, fmt.Sprint(c.filter), strings.Join(got, ", "), c.want)
		}

		e := subscribe(viewer, eventsQuery, object{"after": logStart, "queue": "app", "on": []string{"queue.paused"}}).nextEvent()
		equal(t, "the envelope", []string{e.Repo, e.Actor, e.Payload.Reason}, []string{s.remote.Path, "admin", "Lunch."})
	})
}

func TestEventsWithoutACursorAreOnlyNewOnes(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, s *site, subscribe subscriber) {
		events := subscribe(s.caller, eventsQuery, object{"on": []string{"queue"}})
		// Neither protocol says when a subscription has begun.
		eventually(t, "an event", func() bool {
			s.toggle("app", 2)
			return len(events.results) > 0
		})
		if e := events.nextEvent(); e.Event != "queue.paused" && e.Event != "queue.resumed" {
			t.Errorf("the first event is %s, which is older than the subscription", e.Event)
		}
	})
}

// toggle pauses and resumes an active queue, which stores n events.
func (c caller) toggle(queue string, n int) {
	for i := range n {
		equal(c.t, "the code of a switch", c.operate(queue, []string{"PAUSED", "ACTIVE"}[i%2]).code(), "")
	}
}

func TestEventsResumeWithNoGapOrRepeatUnderConcurrentWrites(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, s *site, subscribe subscriber) {
		const writesEach = 50
		s.createQueue("second", externalCheck)
		s.createQueue("third", externalCheck)
		// After a restart the first events come from the log, and the rest from memory.
		s.stop()
		s = startSite(t, s.config)
		queues := []string{"app", "second", "third"}
		total := s.head() + len(queues)*writesEach
		var writers conc.WaitGroup
		defer writers.Wait()
		for _, queue := range queues {
			writers.Go(func() { s.toggle(queue, writesEach) })
		}

		var seen []string
		for after, visit := logStart, 1; len(seen) < total; visit++ {
			events := subscribe(s.caller, eventsQuery, object{"after": after})
			for range min(visit, total-len(seen)) {
				e := events.nextEvent()
				seen, after = append(seen, e.ID), e.Position
			}
			events.leave()
		}
		equal(t, "the events seen", seen, sql[string](s, "SELECT id::text FROM events ORDER BY position")[:total])
	})
}

func TestABadSubscriptionGetsOneErrorAndEnds(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, s *site, subscribe subscriber) {
		for _, c := range []struct {
			query string
			code  fault.Code
			words string
		}{
			{`train(queue: "absent") { position }`, fault.NotFound, "absent"},
			{`train(queue: "a\u0000") { position }`, fault.NotFound, "no queue"},
			{`train { position }`, fault.InvalidArgument, "queue"},
			{`train(queue: "app") { queue { items(first: 1000) { nodes { timeline(first: 1000) { nodes { at } } } } } }`, fault.ResourceExhausted, "fields"},
			{`events(on: ["item.completd"]) { id }`, fault.InvalidArgument, "item.completd"},
			{`events(on: ["\u0000"]) { id }`, fault.InvalidArgument, "no event"},
			{`events(queue: "a\u0000") { id }`, fault.NotFound, "no queue"},
			{`events(after: "\u0000") { id }`, fault.InvalidArgument, "position"},
			{`events(after: "` + strings.Repeat("f", len(logStart)) + `") { id }`, fault.FailedPrecondition, "no event at"},
		} {
			results := subscribe(s.caller, "subscription { "+c.query+" }", nil).rest()
			if len(results) != 1 {
				t.Fatalf("%s: got %d results, want one", c.query, len(results))
			}
			results[0].refused(c.query, c.code, c.words)
		}
	})
}

func TestRevokingItsTokenEndsAStream(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, s *site, subscribe subscriber) {
		leaver := s.newToken("leaver", access.Viewer)
		trains, others := subscribe(leaver, trainQuery, nil), subscribe(s.caller, trainQuery, nil)
		events := subscribe(leaver, eventsQuery, object{"after": logStart, "queue": "app"})
		for _, open := range []stream{trains, events, others} {
			open.next().ok()
		}
		s.mutate("revokeToken", object{"name": "leaver"}).ok()
		for _, revoked := range []stream{trains, events} {
			revoked.next().refused("the stream", fault.Unauthenticated, "revoked")
			equal(t, "the results after that", len(revoked.rest()), 0)
		}
		s.operate("app", "PAUSED").ok()
		equal(t, "what another token's stream sees", pick[[]string](others.next(), "train.events"), []string{"queue.paused"})
	})
}

func TestShutdownEndsOpenStreamsWithACursor(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, s *site, subscribe subscriber) {
		events := subscribe(s.caller, eventsQuery, object{"after": logStart, "queue": "app"})
		equal(t, "the first event", events.nextEvent().Event, "queue.created")
		streams := []stream{events}
		for range 30 {
			trains := subscribe(s.caller, trainQuery, nil)
			trains.next().ok()
			streams = append(streams, trains)
		}
		// A socket that never speaks must not hold the server up either.
		s.dial(nil)
		s.stop()

		var ending reply
		for _, open := range slices.Backward(streams) {
			ending = open.next()
			ending.refused("the stream", fault.Unavailable, "stopping")
			equal(t, "the results after that", len(open.rest()), 0)
		}

		s = startSite(t, s.config)
		s.operate("app", "PAUSED").ok()
		resumed := subscribe(s.caller, eventsQuery, object{"after": ending.Errors[0].Extensions.After, "queue": "app"})
		// The new server takes the queue over in its own time.
		first := resumed.nextEvent().Event
		if first == "owner.changed" {
			first = resumed.nextEvent().Event
		}
		equal(t, "the first event after the restart", first, "queue.paused")
	})
}
