package archive

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/eventstore/postgres"
	"github.com/interlock-mq/interlock/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func newPostgres(t testing.TB) eventstore.Log {
	t.Helper()
	log := postgres.New(pgtest.Pool(t))
	t.Cleanup(log.Close)
	return log
}

func openESDB(t testing.TB, server *esdbtest.Server) eventstore.Log {
	t.Helper()
	log, err := esdb.Open(server.URL(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(log.Close)
	return log
}

func newESDB(t testing.TB) eventstore.Log { return openESDB(t, esdbtest.Start(t)) }

var bothLogs = map[string]func(testing.TB) eventstore.Log{"postgres": newPostgres, "esdb": newESDB}

// fill adds three interleaved streams, with up to eventsMax events in each append.
func fill(t testing.TB, log eventstore.Log, appends, eventsMax int) eventstore.Log {
	t.Helper()
	scope, random := logtest.NewScope(), rand.New(rand.NewPCG(1, 2))
	var streams []*logtest.Stream
	for i := range 3 {
		streams = append(streams, logtest.NewStream(log, scope, strconv.Itoa(i)))
	}
	for range appends {
		streams[random.IntN(len(streams))].Append(t, 1+random.IntN(eventsMax))
	}
	return log
}

func export(t testing.TB, log eventstore.Log) []byte {
	t.Helper()
	var file bytes.Buffer
	if _, err := Export(t.Context(), log, &file, nil); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func mustImport(t testing.TB, log eventstore.Log, file []byte) Summary {
	t.Helper()
	summary, err := Import(t.Context(), log, bytes.NewReader(file), nil)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func readAll(t testing.TB, log eventstore.Log) []eventstore.Recorded {
	t.Helper()
	return logtest.Collect(t, log.ReadAll(t.Context(), eventstore.Start))
}

func wantSameHistory(t *testing.T, got, want eventstore.Log) {
	t.Helper()
	events := readAll(t, want)
	for i := range events {
		events[i].Position = eventstore.Start
	}
	logtest.WantEvents(t, readAll(t, got), events)
}

func appendPayloads(t *testing.T, log eventstore.Log, stream string, payloads ...string) {
	t.Helper()
	var drafts []eventstore.Draft
	for _, payload := range payloads {
		drafts = append(drafts, eventstore.Draft{ID: uuid.New(), Type: "odd<&>\u2028", Data: []byte(payload)})
	}
	events, _, err := eventstore.Seal(stream, eventstore.EmptyTip, eventstore.Origin{Actor: "<ada>"}, drafts)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := log.Append(t.Context(), stream, eventstore.NoStream, events); err != nil {
		t.Fatal(err)
	}
}

func TestHistorySurvivesARoundTripThroughBothLogs(t *testing.T) {
	server := esdbtest.Start(t)
	server.Misbehave(1, 0.05, esdbtest.CommitThenAbort, esdbtest.CommitThenUnavailable, esdbtest.CutRead)
	source, middle, end := fill(t, newPostgres(t), 60, 4), openESDB(t, server), newPostgres(t)
	appendPayloads(t, source, "interlock-odd \"世界\"", "", "null", `{"a": 1}`, "{\r\n}", "{} ", "{\"a\":\"<\u2028\\u00e9>\",\"a\":1.0}", "{\"a\":\"\xff\"}", "\x00",
		`{"a":`+strings.Repeat("[", 9999)+strings.Repeat("]", 9999)+"}")
	appendPayloads(t, source, "interlock-large", strings.Repeat("\x01", eventstore.MaxAppendBytes-300))

	summary := mustImport(t, middle, export(t, source))
	if want := int64(len(readAll(t, source))); summary.Events != want || summary.Streams != 5 {
		t.Errorf("got %+v, want %d events of 5 streams", summary, want)
	}
	mustImport(t, end, export(t, middle))
	wantSameHistory(t, middle, source)
	wantSameHistory(t, end, source)
}

func TestEmptyLogMakesAValidFile(t *testing.T) {
	const opening = `{"format":"interlock-log","version":1}` + "\n"
	want := fmt.Sprintf(`%s{"end":{"events":0,"streams":0,"sha256":"%x"}}`+"\n", opening, sha256.Sum256([]byte(opening)))
	if got := string(export(t, newESDB(t))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	mustImport(t, newESDB(t), []byte(want))
}

// Backups outlive releases. Postgres numbers events alike every time, so the file must also come out the same.
func TestVersionOneStillImportsAndExports(t *testing.T) {
	file, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	log := newPostgres(t)
	mustImport(t, log, file)
	if got := export(t, log); !bytes.Equal(got, file) {
		t.Errorf("got\n%s\nwant\n%s", got, file)
	}
}

func TestProgressGoesThroughEachPhaseToTheTotal(t *testing.T) {
	source := fill(t, newESDB(t), 30, 200)
	var reports []Progress
	var file bytes.Buffer
	report := func(progress Progress) { reports = append(reports, progress) }
	summary, err := Export(t.Context(), source, &file, report)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Import(t.Context(), newESDB(t), bytes.NewReader(file.Bytes()), report); err != nil {
		t.Fatal(err)
	}
	for _, phase := range []Phase{Exporting, Verifying, Importing, Comparing} {
		end := slices.Index(reports, Progress{Phase: phase, Events: summary.Events, Total: summary.Events})
		if end < 2 || slices.ContainsFunc(reports[:end], func(p Progress) bool { return p.Phase != phase || p.Events >= summary.Events }) {
			t.Fatalf("%s does not report its way to %d: %v", phase, summary.Events, reports)
		}
		reports = slices.DeleteFunc(reports, func(p Progress) bool { return p.Phase == phase })
	}
}
