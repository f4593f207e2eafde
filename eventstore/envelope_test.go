package eventstore

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
)

const testStream = "interlock-queue-main"

var testOrigin = Origin{
	Tenant: "default", Actor: "ada", At: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC),
	Cause: "enqueue", IdempotencyKey: "key", RequestDigest: "digest",
}

func sealPair(t *testing.T, after Tip, origin Origin) ([]Recorded, Tip) {
	t.Helper()
	events, tip, err := Seal(testStream, after, origin, []Draft{
		{ID: uuid.UUID{1}, Type: "item.admitted", SchemaVersion: 1, Data: []byte(`{"item":1}`)},
		{ID: uuid.UUID{2}, Type: "item.held", SchemaVersion: 2, Data: []byte(`{"item": 1}`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return []Recorded{
		{Event: events[0], Stream: testStream, Revision: after.Revision + 1},
		{Event: events[1], Stream: testStream, Revision: after.Revision + 2},
	}, tip
}

// Logs hold these bytes for good. The hashes were computed by a separate program from the documented format.
func TestStoredFormatNeverChanges(t *testing.T) {
	const (
		origin = `"tenant":"default","actor":"ada","at":"2026-01-02T03:04:05.000000006Z","cause":"enqueue",` +
			`"idempotencyKey":"key","requestDigest":"digest"`
		firstHash  = "327243cea5e2ef2c752eda5ad15d8ac3f474cb635209aae7031271e3dba71863"
		secondHash = "4f3e635812ad36b9c972236eaf4745ccd93cea59478d130201ff209ef2aaa346"
	)
	events, tip := sealPair(t, EmptyTip, testOrigin)
	for i, want := range []string{
		`{"schemaVersion":1,` + origin + `,"endsAppend":false,"hash":"` + firstHash + `"}`,
		`{"schemaVersion":2,` + origin + `,"previousHash":"` + firstHash + `","endsAppend":true,"hash":"` + secondHash + `"}`,
	} {
		if got := string(events[i].Metadata); got != want {
			t.Errorf("metadata %d:\n got %s\nwant %s", i, got, want)
		}
	}
	if want := (Tip{Revision: 1, Hash: secondHash}); tip != want {
		t.Errorf("got tip %v, want %v", tip, want)
	}
}

func follow(tip Tip, events ...Recorded) (Tip, error) {
	for _, event := range events {
		header, err := Open(event)
		if err != nil {
			return Tip{}, err
		}
		if tip, err = tip.Extend(event, header); err != nil {
			return Tip{}, err
		}
	}
	return tip, nil
}

func TestChainLeadsToTheSealedTipAtAnyPosition(t *testing.T) {
	first, middle := sealPair(t, EmptyTip, testOrigin)
	second, want := sealPair(t, middle, testOrigin)
	second[0].Position = Position{Commit: 7, Prepare: 7}
	if got, err := follow(EmptyTip, slices.Concat(first, second)...); err != nil || got != want {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	if header, err := Open(second[1]); err != nil || header.Origin != testOrigin || header.SchemaVersion != 2 {
		t.Errorf("got header %+v, %v", header, err)
	}
}

func TestOpenFindsAnyAlteration(t *testing.T) {
	events, _ := sealPair(t, EmptyTip, testOrigin)
	alterations := []func(*Recorded){
		func(e *Recorded) { e.Stream += "2" },
		func(e *Recorded) { e.Revision++ },
		func(e *Recorded) { e.ID[15]++ },
		func(e *Recorded) { e.Type = "item.hold" },
		func(e *Recorded) { e.Data = []byte(`{"item":1}`) },
		func(e *Recorded) { e.Type, e.Data = e.Type+"{", e.Data[1:] },
		func(e *Recorded) { e.Metadata = append(e.Metadata, '\n') },
	}
	for i := range events[1].Metadata {
		alterations = append(alterations,
			func(e *Recorded) { e.Metadata[i] ^= 1 },
			func(e *Recorded) { e.Metadata[i] ^= 'a' ^ 'A' },
			func(e *Recorded) { e.Metadata = e.Metadata[:i] })
	}
	for _, alter := range alterations {
		altered := events[1]
		altered.Metadata = bytes.Clone(altered.Metadata)
		alter(&altered)
		if _, err := Open(altered); !errors.Is(err, ErrBrokenChain) {
			t.Errorf("got %v for %s of %s with %s and %s", err, altered.Type, altered.Stream, altered.Data, altered.Metadata)
		}
	}
}

func TestExtendFindsDroppedRepeatedAndSplicedEvents(t *testing.T) {
	events, _ := sealPair(t, EmptyTip, testOrigin)
	rival, _ := sealPair(t, EmptyTip, Origin{Actor: "eve"})
	for name, chain := range map[string][]Recorded{
		"dropped": {events[1]}, "repeated": {events[0], events[0]}, "spliced": {events[0], rival[1]},
	} {
		if _, err := follow(EmptyTip, chain...); !errors.Is(err, ErrBrokenChain) {
			t.Errorf("%s: got %v, want a broken chain", name, err)
		}
	}
}

func TestOnlyTheLastEventClosesAnAppend(t *testing.T) {
	events, _ := sealPair(t, EmptyTip, Origin{Actor: lastEventMark, RequestDigest: lastEventMark})
	if !events[0].LeavesAppendOpen() || events[1].LeavesAppendOpen() {
		t.Errorf("got %t and %t, want only the first open", events[0].LeavesAppendOpen(), events[1].LeavesAppendOpen())
	}
	for _, metadata := range [][]byte{nil, []byte("{}"), bytes.Repeat([]byte("x"), 200)} {
		if (Event{Metadata: metadata}).LeavesAppendOpen() {
			t.Errorf("unsealed metadata %q leaves an append open", metadata)
		}
	}
}

func TestSealRefusesATimeThatCannotBeReadBack(t *testing.T) {
	origin := Origin{At: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}
	if _, _, err := Seal(testStream, EmptyTip, origin, []Draft{{Type: "item.held"}}); err == nil {
		t.Error("the year 10000 was sealed")
	}
}
