// Package aggregate folds a stream into a state, checking its hash chain on the way.
package aggregate

import (
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/eventstore"
)

// Kind says how the events E of one kind of stream fold into a state S. States are values: Fold changes none.
type Kind[S, E any] struct {
	// SnapshotFormat names the JSON form of S. A kind without one is always folded from its first event.
	SnapshotFormat string
	Decode         func(name string, schemaVersion int, data []byte, actor string, at time.Time) (E, error)
	Fold           func(S, E) S
}

// Version is a stream's state after one of its events.
type Version[S any] struct {
	State    S
	Tip      eventstore.Tip
	Position eventstore.Position
	requests *requestList
}

// Empty is the version of a stream with no events.
func Empty[S any]() Version[S] { return Version[S]{Tip: eventstore.EmptyTip} }

// Entry is a stored event that has been checked and decoded.
type Entry[E any] struct {
	eventstore.Recorded
	Header eventstore.Header
	Value  E
}

// FoldError is an event that cannot be folded. Trying again does not help, and skipping it is never right.
type FoldError struct {
	Stream   string
	Revision eventstore.Revision
	Type     string
	Cause    error
}

func (e *FoldError) Error() string {
	return fmt.Sprintf("event %d of %s (%s) cannot be folded: %v", e.Revision, e.Stream, e.Type, e.Cause)
}

func (e *FoldError) Unwrap() error { return e.Cause }

func unfoldable(event eventstore.Recorded, cause error) error {
	return &FoldError{event.Stream, event.Revision, event.Type, cause}
}

// Open checks and decodes an event. It needs no state, so it may run ahead of Advance.
// When only the payload cannot be read, the entry still has its header.
func (k Kind[S, E]) Open(event eventstore.Recorded) (Entry[E], error) {
	header, err := eventstore.Open(event)
	if err != nil {
		return Entry[E]{}, unfoldable(event, err)
	}
	value, err := k.Decode(event.Type, header.SchemaVersion, event.Data, header.Actor, header.At)
	if err != nil {
		err = unfoldable(event, err)
	}
	return Entry[E]{event, header, value}, err
}

// Advance folds the event that directly follows a version.
func (k Kind[S, E]) Advance(version Version[S], entry Entry[E]) (next Version[S], err error) {
	// A stored event is input: one that makes no sense stops its stream, not the process.
	defer func() {
		if broken := recover(); broken != nil {
			err = unfoldable(entry.Recorded, fmt.Errorf("%v", broken))
		}
	}()
	tip, err := version.Tip.Extend(entry.Recorded, entry.Header)
	if err != nil {
		return Version[S]{}, unfoldable(entry.Recorded, err)
	}
	next = Version[S]{State: k.Fold(version.State, entry.Value), Tip: tip, Position: entry.Position, requests: version.requests}
	if key := entry.Header.IdempotencyKey; key != "" {
		next.requests = next.requests.note(Request{entry.Header.Actor, key, entry.Header.RequestDigest, entry.Revision})
	}
	return next, nil
}
