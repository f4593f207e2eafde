// Package logtest holds the contract that every eventstore.Log keeps, and helpers for tests that fill or follow one.
package logtest

import (
	"testing"

	"github.com/interlock-mq/interlock/eventstore"
)

// Run checks the contract. The log may hold other events, may be written to by others meanwhile, and may fail
// appends with eventstore.ErrUnavailable, which are then resent.
func Run(t *testing.T, log eventstore.Log) {
	t.Helper()
	for _, clause := range []struct {
		name  string
		check func(*testing.T, eventstore.Log)
	}{
		{"appends are numbered and positioned in order", appendsAreOrdered},
		{"a wrong revision conflicts and stores nothing", wrongRevisionConflicts},
		{"a resend stores nothing and returns the same position", resendIsIdempotent},
		{"a resend that differs conflicts", alteredResendConflicts},
		{"one of many racing appends wins", oneRacerWins},
		{"the size limit is exact", sizeLimitIsExact},
		{"invalid appends are refused", invalidAppendsAreRefused},
		{"bytes come back exactly", bytesAreExact},
		{"a stream is read after a revision", streamIsReadAfterRevision},
		{"the log is read after a position", logIsReadAfterPosition},
		{"long reads are complete", longReadsAreComplete},
		{"a read can be left, repeated and written to", readsAreReentrant},
		{"head and at find events", headAndAtFindEvents},
		{"a position from elsewhere is refused", foreignPositionIsRefused},
		{"cancelled calls fail with the context's error", cancellationIsHonoured},
		{"a cancelled read does not look complete", cancelledReadEndsInError},
		{"follow gives history and then news", followGivesHistoryThenNews},
		{"follow keeps large appends whole", followKeepsLargeAppendsWhole},
		{"follow passes on events that were never sealed", followPassesUnsealedEvents},
		{"follow returns the handler's error", followReturnsHandlerError},
		{"follow misses nothing under concurrent writers", followKeepsUpWithWriters},
		{"appends and reads are linearizable", appendsAndReadsAreLinearizable},
	} {
		t.Run(clause.name, func(t *testing.T) { clause.check(t, log) })
	}
}

// RunOnEmpty checks what can only be seen in a new log that nobody else writes to.
func RunOnEmpty(t *testing.T, log eventstore.Log) {
	t.Helper()
	if head := Head(t, log); head != eventstore.Start {
		t.Fatalf("the head of an empty log is %s, want Start", head)
	}
	WantEvents(t, Collect(t, log.ReadAll(t.Context(), eventstore.Start)), nil)
	WantEvents(t, Collect(t, log.ReadBack(t.Context(), eventstore.Start)), nil)

	stream := NewStream(log, NewScope(), "first")
	follower := Follow(t, log, eventstore.Start, eventstore.StreamPrefix)
	for _, count := range []int{1, 3} {
		if position, head := stream.Append(t, count), Head(t, log); head != position {
			t.Fatalf("the head is %s, want the last append's position %s", head, position)
		}
	}
	WantEvents(t, Collect(t, log.ReadAll(t.Context(), eventstore.Start)), stream.Appended())
	WantEvents(t, follower.Await(t, 4), stream.Appended())
}
