package logtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
)

// Patience is how long a test waits for something that should happen before it fails.
const Patience = 2 * time.Minute

// NewScope returns a prefix of stream names that no other test or run uses.
func NewScope() string { return eventstore.StreamPrefix + "test-" + uuid.NewString() + "-" }

// Stream writes sealed events to one stream and remembers them. It is not safe for concurrent use.
type Stream struct {
	Name string
	// Padding is added to the size of each event's data.
	Padding int

	log      eventstore.Log
	tip      eventstore.Tip
	appended []eventstore.Recorded
}

// NewStream returns a writer for a stream that does not exist yet.
func NewStream(log eventstore.Log, scope, name string) *Stream {
	return &Stream{Name: scope + name, log: log, tip: eventstore.EmptyTip}
}

// Appended lists what was written. Only the last event of each append has its position.
func (s *Stream) Appended() []eventstore.Recorded { return s.appended }

// Append is TryAppend for a test's own goroutine.
func (s *Stream) Append(t testing.TB, count int) eventstore.Position {
	t.Helper()
	position, err := s.TryAppend(t.Context(), count)
	if err != nil {
		t.Fatal(err)
	}
	return position
}

// TryAppend makes one append of count events, and resends it while the log is unavailable.
func (s *Stream) TryAppend(ctx context.Context, count int) (eventstore.Position, error) {
	drafts := make([]eventstore.Draft, count)
	for i := range drafts {
		data := fmt.Appendf(nil, `{"number":%d,"padding":"%s"}`, len(s.appended)+i, strings.Repeat("x", s.Padding))
		drafts[i] = eventstore.Draft{ID: uuid.New(), Type: "test.happened", SchemaVersion: 1, Data: data}
	}
	origin := eventstore.Origin{Tenant: "default", Actor: "tester", At: time.Now().UTC(), Cause: "test"}
	events, tip, err := eventstore.Seal(s.Name, s.tip, origin, drafts)
	if err != nil {
		return eventstore.Start, err
	}
	position, err := appendUntilKnown(ctx, s.log, s.Name, s.tip.Revision, events)
	if err != nil {
		return eventstore.Start, err
	}
	s.appended = append(s.appended, recordedAs(s.Name, s.tip.Revision, events)...)
	s.appended[len(s.appended)-1].Position = position
	s.tip = tip
	return position, nil
}

func appendUntilKnown(
	ctx context.Context, log eventstore.Log, stream string, expected eventstore.Revision, events []eventstore.Event,
) (eventstore.Position, error) {
	return backoff.Retry(ctx, func() (eventstore.Position, error) {
		position, err := log.Append(ctx, stream, expected, events)
		if err != nil && !errors.Is(err, eventstore.ErrUnavailable) {
			err = backoff.Permanent(err)
		}
		return position, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(Patience))
}

func recordedAs(stream string, after eventstore.Revision, events []eventstore.Event) []eventstore.Recorded {
	recorded := make([]eventstore.Recorded, len(events))
	for i, event := range events {
		recorded[i] = eventstore.Recorded{Event: event, Stream: stream, Revision: after + 1 + eventstore.Revision(i)}
	}
	return recorded
}

// Unsealed returns count events without an envelope.
func Unsealed(count int) []eventstore.Event {
	events := make([]eventstore.Event, count)
	for i := range events {
		events[i] = eventstore.Event{ID: uuid.New(), Type: "test.happened", Data: []byte("{}"), Metadata: []byte("{}")}
	}
	return events
}

// Head returns the log's head, or fails the test.
func Head(t testing.TB, log eventstore.Log) eventstore.Position {
	t.Helper()
	head, err := log.Head(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return head
}

// Collect finishes a read, or fails the test.
func Collect(t testing.TB, read iter.Seq2[eventstore.Recorded, error]) []eventstore.Recorded {
	t.Helper()
	events, err := Drain(read)
	if err != nil {
		t.Fatalf("after %d events: %v", len(events), err)
	}
	return events
}

// Drain finishes a read. It also reports a read that goes on after an error, as an error that wraps no other.
func Drain(read iter.Seq2[eventstore.Recorded, error]) (events []eventstore.Recorded, failure error) {
	for event, err := range read {
		if failure != nil {
			return events, errors.New("the read went on after an error: " + failure.Error())
		}
		if failure = err; err == nil {
			events = append(events, event)
		}
	}
	return events, failure
}

// Within keeps the events whose stream name starts with scope.
func Within(scope string, events []eventstore.Recorded) (kept []eventstore.Recorded) {
	for _, event := range events {
		if strings.HasPrefix(event.Stream, scope) {
			kept = append(kept, event)
		}
	}
	return kept
}

// WantEvents fails the test unless got is want, at rising positions. A zero position in want matches any.
func WantEvents(t testing.TB, got, want []eventstore.Recorded) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d events, want %d", len(got), len(want))
	}
	previous := eventstore.Start
	for i, event := range got {
		wanted := want[i]
		if event.Stream != wanted.Stream || event.Revision != wanted.Revision || event.ID != wanted.ID ||
			event.Type != wanted.Type || !bytes.Equal(event.Data, wanted.Data) || !bytes.Equal(event.Metadata, wanted.Metadata) ||
			(wanted.Position != eventstore.Start && event.Position != wanted.Position) {
			t.Fatalf("event %d:\n got %s\nwant %s", i, describe(event), describe(wanted))
		}
		if event.Position.Compare(previous) <= 0 {
			t.Fatalf("event %d is at %s, which is not after %s", i, event.Position, previous)
		}
		previous = event.Position
	}
}

func describe(event eventstore.Recorded) string {
	return fmt.Sprintf("%s@%d %s %s at %s %.60q %.60q",
		event.Stream, event.Revision, event.Type, event.ID, event.Position, event.Data, event.Metadata)
}

// WantError fails the test unless got wraps want.
func WantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}
