package logtest

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/sourcegraph/conc/iter"

	"github.com/interlock-mq/interlock/eventstore"
)

func mustAppend(
	t *testing.T, log eventstore.Log, stream string, expected eventstore.Revision, events []eventstore.Event,
) eventstore.Position {
	t.Helper()
	position, err := appendUntilKnown(t.Context(), log, stream, expected, events)
	if err != nil {
		t.Fatal(err)
	}
	return position
}

func wantStream(t *testing.T, log eventstore.Log, stream string, want []eventstore.Event) {
	t.Helper()
	got := Collect(t, log.ReadStream(t.Context(), stream, eventstore.NoStream))
	WantEvents(t, got, recordedAs(stream, eventstore.NoStream, want))
}

func appendsAreOrdered(t *testing.T, log eventstore.Log) {
	stream := NewStream(log, NewScope(), "a")
	for _, count := range []int{1, 3, 2} {
		stream.Append(t, count)
		WantEvents(t, Collect(t, log.ReadStream(t.Context(), stream.Name, eventstore.NoStream)), stream.Appended())
	}
}

func wrongRevisionConflicts(t *testing.T, log eventstore.Log) {
	scope, stored := NewScope(), Unsealed(3)
	mustAppend(t, log, scope+"present", eventstore.NoStream, stored)
	for _, expected := range []eventstore.Revision{eventstore.NoStream, 0, 1, 3, 100, math.MaxInt64} {
		_, err := appendUntilKnown(t.Context(), log, scope+"present", expected, Unsealed(2))
		WantError(t, err, eventstore.ErrConflict)
	}
	wantStream(t, log, scope+"present", stored)

	_, err := appendUntilKnown(t.Context(), log, scope+"absent", 0, Unsealed(1))
	WantError(t, err, eventstore.ErrConflict)
	wantStream(t, log, scope+"absent", nil)
}

func resendIsIdempotent(t *testing.T, log eventstore.Log) {
	stream, first, second := NewScope()+"a", Unsealed(3), Unsealed(2)
	wantPosition := func(what string, got, want eventstore.Position) {
		t.Helper()
		if got != want {
			t.Errorf("%s returned %s, want %s", what, got, want)
		}
	}
	firstAt := mustAppend(t, log, stream, eventstore.NoStream, first)
	wantPosition("a resend", mustAppend(t, log, stream, eventstore.NoStream, first), firstAt)
	secondAt := mustAppend(t, log, stream, 2, second)
	wantPosition("a resend after a later append", mustAppend(t, log, stream, eventstore.NoStream, first), firstAt)
	wantPosition("a resend at a revision", mustAppend(t, log, stream, 2, second), secondAt)
	wantPosition("two appends resent as one", mustAppend(t, log, stream, eventstore.NoStream, slices.Concat(first, second)), secondAt)
	prefixAt := mustAppend(t, log, stream, eventstore.NoStream, first[:2])

	wantStream(t, log, stream, slices.Concat(first, second))
	wantPosition("a resent prefix", prefixAt, Collect(t, log.ReadStream(t.Context(), stream, 0))[0].Position)
}

func alteredResendConflicts(t *testing.T, log eventstore.Log) {
	stream, stored, other := NewScope()+"a", Unsealed(3), Unsealed(1)[0]
	mustAppend(t, log, stream, eventstore.NoStream, stored)
	for name, resend := range map[string][]eventstore.Event{
		"another first id": {other, stored[1], stored[2]},
		"another last id":  {stored[0], stored[1], other},
		"another order":    {stored[0], stored[2], stored[1]},
		"one more event":   {stored[0], stored[1], stored[2], other},
		"a suffix":         stored[1:],
	} {
		if _, err := appendUntilKnown(t.Context(), log, stream, eventstore.NoStream, resend); !errors.Is(err, eventstore.ErrConflict) {
			t.Errorf("a resend with %s gave %v, want a conflict", name, err)
		}
	}
	wantStream(t, log, stream, stored)
}

func oneRacerWins(t *testing.T, log eventstore.Log) {
	stream, racers := NewScope()+"a", make([][]eventstore.Event, 12)
	for i := range racers {
		racers[i] = Unsealed(3)
	}
	outcomes := iter.Mapper[[]eventstore.Event, error]{MaxGoroutines: len(racers)}.Map(racers, func(events *[]eventstore.Event) error {
		_, err := appendUntilKnown(t.Context(), log, stream, eventstore.NoStream, *events)
		return err
	})
	winner := slices.Index(outcomes, nil)
	if winner < 0 {
		t.Fatalf("nobody won: %v", outcomes)
	}
	for _, err := range slices.Delete(outcomes, winner, winner+1) {
		WantError(t, err, eventstore.ErrConflict)
	}
	wantStream(t, log, stream, racers[winner])
}

func sizeLimitIsExact(t *testing.T, log eventstore.Log) {
	stream, events := NewScope()+"a", Unsealed(2)
	events[0].Metadata = make([]byte, eventstore.MaxAppendBytes/2)
	events[1].Data = nil
	events[1].Data = make([]byte, eventstore.MaxAppendBytes-eventstore.TotalSize(events)+1)
	_, err := log.Append(t.Context(), stream, eventstore.NoStream, events)
	WantError(t, err, eventstore.ErrTooLarge)
	wantStream(t, log, stream, nil)

	events[1].Data = events[1].Data[1:]
	mustAppend(t, log, stream, eventstore.NoStream, events)
	wantStream(t, log, stream, events)
}

func invalidAppendsAreRefused(t *testing.T, log eventstore.Log) {
	scope := NewScope()
	longest := scope + strings.Repeat("n", eventstore.MaxStreamBytes-len(scope))
	for _, stream := range []string{
		"", "$all", "$$" + scope, "other-" + scope, eventstore.StreamPrefix, longest + "n", scope + "\x00", scope + "\n", scope + "\xff",
	} {
		_, err := log.Append(t.Context(), stream, eventstore.NoStream, Unsealed(1))
		WantError(t, err, eventstore.ErrInvalid)
		wantStream(t, log, stream, nil)
	}
	valid := Unsealed(1)[0]
	for _, events := range [][]eventstore.Event{
		nil, {valid, {Type: valid.Type}}, {valid, {ID: uuid.New()}},
		{{ID: valid.ID, Type: "$metadata"}}, {{ID: valid.ID, Type: "a\x00"}}, {{ID: valid.ID, Type: "a\xff"}},
	} {
		_, err := log.Append(t.Context(), longest, eventstore.NoStream, events)
		WantError(t, err, eventstore.ErrInvalid)
	}
	_, err := log.Append(t.Context(), longest, eventstore.NoStream-1, Unsealed(1))
	WantError(t, err, eventstore.ErrInvalid)

	mustAppend(t, log, longest, eventstore.NoStream, []eventstore.Event{valid})
	wantStream(t, log, longest, []eventstore.Event{valid})
}

func bytesAreExact(t *testing.T, log eventstore.Log) {
	stream := NewScope() + `größe/{"a", 'b'}\ 世界`
	samples := [][]byte{
		[]byte(" {\"b\" :1.50,\r\n\t\"a\":2, \"a\":\"\\u0000\\ud800<\"} "), {0}, {0xff, 0xfe, 0, '\\', 'x'}, {}, nil, []byte("NULL"),
	}
	events := Unsealed(len(samples))
	for i := range events {
		events[i].Data, events[i].Metadata = samples[i], samples[(i+1)%len(samples)]
	}
	events[0].ID, events[0].Type = uuid.Max, `ünusual "type", {}`
	head := Head(t, log)
	mustAppend(t, log, stream, eventstore.NoStream, events)
	wantStream(t, log, stream, events)
	WantEvents(t, Within(stream, Collect(t, log.ReadAll(t.Context(), head))), recordedAs(stream, eventstore.NoStream, events))
}
