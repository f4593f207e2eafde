package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/eventstore/postgres"
	"github.com/interlock-mq/interlock/internal/pgtest"
)

func TestFileSavedByAnEditorStillImports(t *testing.T) {
	source := fill(t, newESDB(t), 6, 3)
	file := string(export(t, source))
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), strings.TrimSpace(file), file + "\n\r\n"} {
		log := newESDB(t)
		mustImport(t, log, []byte(saved))
		wantSameHistory(t, log, source)
	}
}

func TestBadFilesAreRefusedBeforeAnythingIsImported(t *testing.T) {
	source, log := newESDB(t), newESDB(t)
	appendPayloads(t, source, "interlock-a", `{"n":1}`, `{"n":2}`)
	appendPayloads(t, source, "interlock-b", `{"n":3}`)
	appendPayloads(t, source, "interlock-c", `{"n":4}`)
	file := string(export(t, source))
	lines := slices.Collect(strings.Lines(file))
	pick := func(numbers ...int) (text string) {
		for _, number := range numbers {
			text += lines[number-1]
		}
		return text
	}
	for _, test := range []struct{ file, want string }{
		{"stream,revision\n", "does not begin as an Interlock log export"},
		{strings.Replace(file, `"version":1`, `"version":2`, 1), "format version 2"},
		{strings.Replace(file, `{"n":4}`, `{"n":5}`, 1), "line 5: the hash chain is broken"},
		{strings.Replace(file, `{"n":3}`, `{"n":`, 1), "line 4"},
		{strings.Replace(file, `"revision":1,`, `"revision": 1,`, 1), "do not match the digest"},
		{pick(1, 3, 4, 5, 6), "does not follow"},
		{pick(1, 2, 4, 5, 6), "has no end"},
		{pick(1, 2, 6), "last append has no end"},
		{pick(1, 2, 3, 5, 4, 6), "out of order"},
		{pick(1, 2, 3, 4, 6), "closing record counts 4"},
		{file + file, "goes on after its closing record"},
		{pick(1) + strings.Repeat("x", lineBytesMax+1), "longer than any event's"},
	} {
		if _, err := Import(t.Context(), log, strings.NewReader(test.file), nil); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
	for _, cut := range cutPoints([]byte(file)) {
		if _, err := Import(t.Context(), log, strings.NewReader(file[:min(cut, len(file)-2)]), nil); !errors.Is(err, ErrCutOff) {
			t.Errorf("cut at %d: got %v", cut, err)
		}
	}
	logtest.WantEvents(t, readAll(t, log), nil)
}

func TestInterruptedImportIsRunAgain(t *testing.T) {
	source := fill(t, newESDB(t), 16, 600)
	file := export(t, source)
	for name, newLog := range bothLogs {
		log := newLog(t)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Import(ctx, log, bytes.NewReader(file), func(progress Progress) {
			if progress.Phase == Importing {
				cancel()
			}
		})
		cancel()
		logtest.WantError(t, err, context.Canceled)
		if stored := readAll(t, log); len(stored) == 0 || len(stored) == len(readAll(t, source)) || stored[len(stored)-1].LeavesAppendOpen() {
			t.Fatalf("%s holds %d events, want some whole appends", name, len(stored))
		}
		mustImport(t, log, file)
		mustImport(t, log, file)
		wantSameHistory(t, log, source)
	}
}

func TestLogWithOtherEventsIsRefusedUntouched(t *testing.T) {
	file := export(t, fill(t, newESDB(t), 6, 3))
	unrelated, ahead := newPostgres(t), newPostgres(t)
	mustImport(t, ahead, file)
	for want, log := range map[string]eventstore.Log{"import into an empty log": unrelated, "goes on with": ahead} {
		before := readAll(t, fill(t, log, 1, 1))
		_, err := Import(t.Context(), log, bytes.NewReader(file), nil)
		if !errors.Is(err, ErrOtherHistory) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		logtest.WantEvents(t, readAll(t, log), before)
	}
}

// interceptedLog passes each append through change.
type interceptedLog struct {
	eventstore.Log
	change func([]eventstore.Event) []eventstore.Event
}

func (l interceptedLog) Append(
	ctx context.Context, stream string, expected eventstore.Revision, events []eventstore.Event,
) (eventstore.Position, error) {
	return l.Log.Append(ctx, stream, expected, l.change(events))
}

func TestReadingBackFindsALogThatStoredSomethingElse(t *testing.T) {
	source := newESDB(t)
	appendPayloads(t, source, "interlock-a", `{"n":1}`, `{"n":2}`)
	for _, change := range []func([]eventstore.Event) []eventstore.Event{
		func(events []eventstore.Event) []eventstore.Event { return events[:1] },
		func(events []eventstore.Event) []eventstore.Event {
			events[1].Data = []byte(`{"n": 2}`)
			return events
		},
	} {
		_, err := Import(t.Context(), interceptedLog{newESDB(t), change}, bytes.NewReader(export(t, source)), nil)
		logtest.WantError(t, err, ErrOtherHistory)
	}
}

func TestNeighbouringAppendsAreWrittenTogether(t *testing.T) {
	source, scope := newESDB(t), logtest.NewScope()
	a, b := logtest.NewStream(source, scope, "a"), logtest.NewStream(source, scope, "b")
	a.Padding = eventstore.MaxAppendBytes / 9
	for _, stream := range []*logtest.Stream{a, a, a, a, b, b, a} {
		stream.Append(t, 3)
	}
	file := export(t, source)

	var sizes []int
	mustImport(t, interceptedLog{newESDB(t), func(events []eventstore.Event) []eventstore.Event {
		sizes = append(sizes, len(events))
		return events
	}}, file)
	if want := []int{6, 6, 6, 3}; !slices.Equal(sizes, want) {
		t.Errorf("got appends of %v events, want %v", sizes, want)
	}

	pool := pgtest.Pool(t)
	log := postgres.New(pool)
	defer log.Close()
	mustImport(t, log, export(t, fill(t, newESDB(t), 50, 2)))
	var transactions int
	if err := pool.QueryRow(t.Context(), "SELECT count(DISTINCT xmin::text) FROM events").Scan(&transactions); err != nil || transactions != 1 {
		t.Errorf("interleaved streams took %d transactions in Postgres, %v, want one", transactions, err)
	}
}

// BenchmarkArchive moves 100,000 events, two to an append, with eight streams taking turns.
func BenchmarkArchive(b *testing.B) {
	const appends, streams = 50_000, 8
	source := newPostgres(b)
	load, tips := newLoader(source, newMeter(nil, Importing, 0)), slices.Repeat([]eventstore.Tip{eventstore.EmptyTip}, streams)
	for i := range appends {
		stream, data := "interlock-"+strconv.Itoa(i%streams), fmt.Appendf(nil, `{"padding":"%0200d"}`, i)
		events, tip, err := eventstore.Seal(stream, tips[i%streams], eventstore.Origin{Tenant: "default", Actor: "ada"},
			[]eventstore.Draft{{ID: uuid.New(), Type: "a.happened", Data: data}, {ID: uuid.New(), Type: "b.happened", Data: data}})
		if err != nil {
			b.Fatal(err)
		}
		tips[i%streams] = tip
		if err := load.add(b.Context(), []eventstore.Recorded{{Event: events[0], Stream: stream, Revision: tip.Revision - 1}, {Event: events[1]}}); err != nil {
			b.Fatal(err)
		}
	}
	if err := load.flush(b.Context()); err != nil {
		b.Fatal(err)
	}
	file := export(b, source)
	b.Run("export", func(b *testing.B) {
		for b.Loop() {
			if _, err := Export(b.Context(), source, io.Discard, nil); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("import", func(b *testing.B) {
		for b.Loop() {
			mustImport(b, newPostgres(b), file)
		}
	})
}
