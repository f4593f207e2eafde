package logtest

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/eventstore"
)

func streamIsReadAfterRevision(t *testing.T, log eventstore.Log) {
	scope := NewScope()
	stream, namesake := NewStream(log, scope, "a"), NewStream(log, scope, "A")
	stream.Append(t, 2)
	namesake.Append(t, 1)
	stream.Append(t, 2)
	for after, skipped := range map[eventstore.Revision]int{eventstore.NoStream: 0, 0: 1, 2: 3, 3: 4, 50: 4, math.MaxInt64: 4} {
		WantEvents(t, Collect(t, log.ReadStream(t.Context(), stream.Name, after)), stream.Appended()[skipped:])
		WantEvents(t, Collect(t, log.ReadStream(t.Context(), scope+"absent", after)), nil)
	}
}

func logIsReadAfterPosition(t *testing.T, log eventstore.Log) {
	scope, head := NewScope(), Head(t, log)
	a, b := NewStream(log, scope, "a"), NewStream(log, scope, "b")
	a.Append(t, 2)
	b.Append(t, 2)
	a.Append(t, 1)
	all := Within(scope, Collect(t, log.ReadAll(t.Context(), head)))
	WantEvents(t, all, slices.Concat(a.Appended()[:2], b.Appended(), a.Appended()[2:]))
	WantEvents(t, Collect(t, log.ReadStream(t.Context(), a.Name, eventstore.NoStream)), Within(a.Name, all))
	for i, event := range all {
		WantEvents(t, Within(scope, Collect(t, log.ReadAll(t.Context(), event.Position))), all[i+1:])
		WantEvents(t, Within(scope, readBackTo(t, log, event.Position, head)), all[:i])
	}
}

// readBackTo reads backwards as far as a position, and returns what it found in the order of the log.
func readBackTo(t *testing.T, log eventstore.Log, before, floor eventstore.Position) (events []eventstore.Recorded) {
	t.Helper()
	for event, err := range log.ReadBack(t.Context(), before) {
		if err != nil {
			t.Fatal(err)
		}
		if event.Position.Compare(floor) <= 0 {
			break
		}
		events = append(events, event)
	}
	slices.Reverse(events)
	return events
}

// fillPages writes more than a page by count, then more than a page by size.
func fillPages(t *testing.T, stream *Stream) {
	t.Helper()
	for range 3 {
		stream.Append(t, 1500)
	}
	stream.Padding = 300_000
	for range 6 {
		stream.Append(t, 3)
	}
}

func longReadsAreComplete(t *testing.T, log eventstore.Log) {
	stream, head := NewStream(log, NewScope(), "a"), Head(t, log)
	fillPages(t, stream)
	WantEvents(t, Collect(t, log.ReadStream(t.Context(), stream.Name, eventstore.NoStream)), stream.Appended())
	WantEvents(t, Within(stream.Name, Collect(t, log.ReadAll(t.Context(), head))), stream.Appended())
	WantEvents(t, Within(stream.Name, readBackTo(t, log, eventstore.Start, head)), stream.Appended())
}

func bothReads(
	ctx context.Context, log eventstore.Log, stream string, after eventstore.Position,
) []iter.Seq2[eventstore.Recorded, error] {
	return []iter.Seq2[eventstore.Recorded, error]{log.ReadStream(ctx, stream, eventstore.NoStream), log.ReadAll(ctx, after)}
}

func readsAreReentrant(t *testing.T, log eventstore.Log) {
	stream, other, head := NewStream(log, NewScope(), "a"), NewStream(log, NewScope(), "b"), Head(t, log)
	stream.Append(t, 3)
	for _, read := range bothReads(t.Context(), log, stream.Name, head) {
		for _, err := range read {
			if err != nil {
				t.Fatal(err)
			}
			other.Append(t, 1)
			break
		}
		WantEvents(t, Within(stream.Name, Collect(t, read)), stream.Appended())
	}
}

func headAndAtFindEvents(t *testing.T, log eventstore.Log) {
	stream := NewStream(log, NewScope(), "a")
	last := stream.Append(t, 3)
	head := Head(t, log)
	if event, found, err := log.At(t.Context(), head); err != nil || !found || event.Position != head || head.Compare(last) < 0 {
		t.Fatalf("after an append at %s the head is %s, where At gives %s, %t, %v", last, head, describe(event), found, err)
	}
	for _, want := range Collect(t, log.ReadStream(t.Context(), stream.Name, eventstore.NoStream)) {
		got, found, err := log.At(t.Context(), want.Position)
		if err != nil || !found {
			t.Fatalf("At(%s) gives %t, %v", want.Position, found, err)
		}
		WantEvents(t, []eventstore.Recorded{got}, []eventstore.Recorded{want})
	}
	if _, found, err := log.At(t.Context(), eventstore.Start); found || err != nil {
		t.Errorf("At(Start) gives %t, %v, want nothing", found, err)
	}
}

func foreignPositionIsRefused(t *testing.T, log eventstore.Log) {
	stream := NewStream(log, NewScope(), "a")
	known := stream.Append(t, 2)
	stream.Append(t, 1)
	for _, foreign := range []eventstore.Position{
		{Commit: known.Commit + 1<<50, Prepare: known.Prepare + 1<<50},
		{Commit: known.Commit, Prepare: known.Prepare - 1},
		{Commit: known.Commit, Prepare: known.Prepare + 1},
		{Commit: math.MaxUint64, Prepare: math.MaxUint64},
	} {
		if _, found, err := log.At(t.Context(), foreign); found || err != nil {
			t.Errorf("At(%s) gives %t, %v, want nothing", foreign, found, err)
		}
		_, err := Drain(log.ReadAll(t.Context(), foreign))
		WantError(t, err, eventstore.ErrUnknownPosition)

		ctx, cancel := context.WithTimeout(t.Context(), Patience)
		err = log.Follow(ctx, foreign, func([]eventstore.Recorded) error { return errors.New("events were delivered") })
		cancel()
		WantError(t, err, eventstore.ErrUnknownPosition)
	}
}

func cancellationIsHonoured(t *testing.T, log eventstore.Log) {
	stream := NewStream(log, NewScope(), "a")
	position := stream.Append(t, 1)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	for _, ctx := range []context.Context{cancelled, expired} {
		_, err := log.Append(ctx, stream.Name, 0, Unsealed(1))
		WantError(t, err, ctx.Err())
		for _, read := range bothReads(ctx, log, stream.Name, position) {
			_, err = Drain(read)
			WantError(t, err, ctx.Err())
		}
		_, err = log.Head(ctx)
		WantError(t, err, ctx.Err())
		_, _, err = log.At(ctx, position)
		WantError(t, err, ctx.Err())
		WantError(t, log.Follow(ctx, position, func([]eventstore.Recorded) error { return nil }), ctx.Err())
	}
	stream.Append(t, 1) // It would conflict had a cancelled append been stored.
}

func cancelledReadEndsInError(t *testing.T, log eventstore.Log) {
	stream, head := NewStream(log, NewScope(), "a"), Head(t, log)
	stream.Append(t, 5)
	for which := range 2 {
		ctx, cancel := context.WithCancel(t.Context())
		var last error
		for _, last = range bothReads(ctx, log, stream.Name, head)[which] {
			cancel()
		}
		cancel()
		WantError(t, last, context.Canceled)
	}
}
