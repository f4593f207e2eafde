package audit_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/audit"
	"github.com/interlock-mq/interlock/eventstore"
)

// otherKey is not the one that signed testdata/export.jsonl, which a server wrote after two landings.
var (
	otherKey    = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	otherPublic = otherKey.Public().(ed25519.PublicKey)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serverKey() ed25519.PublicKey {
	return must(audit.ParseKey(string(must(os.ReadFile("testdata/audit.pub")))))
}

// realLines ends with the closing record. Each line has its line feed.
func realLines() []string {
	return slices.Collect(strings.Lines(string(must(os.ReadFile("testdata/export.jsonl")))))
}

func realRecords() []audit.Record {
	lines := realLines()
	records := make([]audit.Record, len(lines)-1)
	for i := range records {
		must(0, json.Unmarshal([]byte(lines[i]), &records[i]))
	}
	return records
}

// signedByOther exports records under otherKey.
func signedByOther(records []audit.Record, scope audit.Scope) []string {
	var out bytes.Buffer
	export := audit.NewJSONLines(&out, otherKey, scope, "admin", time.Unix(0, 0).UTC())
	for _, record := range records {
		must(0, export.Write(record))
	}
	must(0, export.Close())
	return slices.Collect(strings.Lines(out.String()))
}

// resealed gives records the revisions and hashes that they would have had in a log, as a forger would.
func resealed(records []audit.Record) []audit.Record {
	records = slices.Clone(records)
	tips := map[string]eventstore.Tip{}
	for i := range records {
		record := &records[i]
		tip, seen := tips[record.Stream]
		if !seen {
			tip = eventstore.EmptyTip
		}
		var header eventstore.Header
		must(0, json.Unmarshal(record.Metadata, &header))
		draft := eventstore.Draft{ID: record.ID, Type: record.Event, SchemaVersion: header.SchemaVersion, Data: record.Payload}
		drafts := []eventstore.Draft{draft, draft}
		if header.EndsAppend {
			drafts = drafts[:1]
		}
		events, _, err := eventstore.Seal(record.Stream, tip, header.Origin, drafts)
		must(0, err)
		must(0, json.Unmarshal(events[0].Metadata, &header))
		record.Metadata, record.Revision, record.Position = events[0].Metadata, tip.Revision+1, eventstore.Position{Commit: uint64(i + 1)}
		tips[record.Stream] = eventstore.Tip{Revision: record.Revision, Hash: header.Hash}
	}
	return records
}

func verify(lines []string, key ed25519.PublicKey) (audit.Verdict, error) {
	return audit.Verify(strings.NewReader(strings.Join(lines, "")), key)
}

func wantRefused(t *testing.T, what string, lines []string, key ed25519.PublicKey, message string) {
	t.Helper()
	if _, err := verify(lines, key); err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("%s: got %v, want %q", what, err, message)
	}
}
