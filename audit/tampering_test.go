package audit_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/audit"
)

func replaced(lines []string, i int, with ...string) []string {
	return slices.Concat(lines[:i], with, lines[i+1:])
}

func lineOf(record audit.Record) string {
	return signedByOther([]audit.Record{record}, audit.Scope{})[0]
}

func withField(payload json.RawMessage) json.RawMessage {
	return json.RawMessage(strings.Replace(strings.Replace(string(payload), "{", `{"forged":1,`, 1), ",}", "}", 1))
}

func TestEveryAlteredFieldIsFound(t *testing.T) {
	lines, key := realLines(), serverKey()
	hashed := map[string]func(*audit.Record){
		"id":       func(r *audit.Record) { r.ID[0]++ },
		"event":    func(r *audit.Record) { r.Event += "x" },
		"queue":    func(r *audit.Record) { r.Queue += "x" },
		"at":       func(r *audit.Record) { r.At = r.At.Add(1) },
		"actor":    func(r *audit.Record) { r.Actor += "x" },
		"payload":  func(r *audit.Record) { r.Payload = withField(r.Payload) },
		"stream":   func(r *audit.Record) { r.Stream += "x" },
		"revision": func(r *audit.Record) { r.Revision++ },
		"metadata": func(r *audit.Record) { r.Metadata = withField(r.Metadata) },
	}
	signedOnly := map[string]func(*audit.Record){
		"repo":     func(r *audit.Record) { r.Repo += "x" },
		"target":   func(r *audit.Record) { r.Target += "x" },
		"position": func(r *audit.Record) { r.Position.Prepare++ },
	}
	for i, record := range realRecords() {
		if lineOf(record) != lines[i] {
			t.Fatalf("line %d is now written as %s", i+1, lineOf(record))
		}
		try := func(alterations map[string]func(*audit.Record), want string) {
			for field, alter := range alterations {
				altered := record
				alter(&altered)
				_, err := verify(replaced(lines, i, lineOf(altered)), key)
				if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
					t.Errorf("the %s of line %d: got %v, want %s", field, i+1, err, want)
				}
			}
		}
		try(hashed, fmt.Sprintf(`^line %d .* has been altered: it does not match its hash$`, i+1))
		try(signedOnly, "^the records have been altered")
	}
}

func TestEveryAlterationOfTheClosingRecordIsFound(t *testing.T) {
	lines := signedByOther(realRecords()[:1], audit.Scope{Queue: "app"})
	closing := lines[1]
	for i := range len(closing) - 1 {
		altered := []byte(closing)
		altered[i] ^= 1
		if _, err := verify(replaced(lines, 1, string(altered)), otherPublic); err == nil {
			t.Errorf("accepted %s", altered)
		}
	}
	for _, change := range [][3]string{
		{`"queue":"app"`, `"queue":"web"`, "it does not match its signature"},
		{`{"closing"`, `{"event":"submission.verified","closing"`, "its line is not as it was written"},
		{`"key":"ed25519:`, `"key":"ed25519:A`, "its line is not as it was written"},
	} {
		wantRefused(t, change[1], replaced(lines, 1, strings.Replace(closing, change[0], change[1], 1)), otherPublic, change[2])
	}
}

func TestEveryDropIsFound(t *testing.T) {
	lines, records, key := realLines(), realRecords(), serverKey()
	for i, dropped := range records {
		want := "an event has been dropped: the export was signed with"
		if dropped.Queue != "" && slices.ContainsFunc(records[i+1:], func(later audit.Record) bool { return later.Stream == dropped.Stream }) {
			want = fmt.Sprintf("event %d is missing before line", dropped.Revision)
		}
		wantRefused(t, fmt.Sprint("without line ", i+1), replaced(lines, i), key, want)
	}
}

func TestEverySwapAndRepeatIsFound(t *testing.T) {
	lines, key := realLines(), serverKey()
	closing := len(lines) - 1
	for i := range lines {
		want := "is out of order, or repeated"
		if i == closing {
			want = "comes after the closing record"
		}
		wantRefused(t, fmt.Sprint("repeating line ", i+1), replaced(lines, i, lines[i], lines[i]), key, want)
		for j := range i {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = lines[j], lines[i]
			wantRefused(t, fmt.Sprintf("swapping lines %d and %d", j+1, i+1), swapped, key, want)
		}
	}
}

func TestEveryAdditionIsFound(t *testing.T) {
	lines, records, key := realLines(), realRecords(), serverKey()
	for i, record := range records {
		// It has a sound hash, in a stream of its own, at a position between its neighbours'.
		forged := records[0]
		forged.Stream += "-forged"
		forged = resealed([]audit.Record{forged})[0]
		forged.Position = record.Position
		forged.Position.Prepare++
		for added, want := range map[string]string{
			lineOf(forged): "an event has been added",
			"{}\n":         fmt.Sprintf("line %d is not a record", i+2),
			"a note\n":     fmt.Sprintf("line %d is not JSON", i+2),
		} {
			wantRefused(t, fmt.Sprint("adding after line ", i+1), replaced(lines, i, lines[i], added), key, want)
		}
	}
	wantRefused(t, "adding at the end", append(lines, "a note"), key, "is not JSON")
}

func TestEveryCutIsFound(t *testing.T) {
	lines, key := realLines(), serverKey()
	wantRefused(t, "nothing", nil, key, "the file is empty")
	for i, line := range lines {
		for _, kept := range []int{0, 1, len(line) / 2, len(line) - 2} {
			if i > 0 || kept > 0 {
				wantRefused(t, fmt.Sprintf("%d bytes of line %d", kept, i+1), append(lines[:i:i], line[:kept]), key, "cut off")
			}
		}
	}
}

func TestRecomputedHashesDoNotHelp(t *testing.T) {
	lines, records, key := realLines(), realRecords(), serverKey()
	for i, record := range records {
		altered, added := slices.Clone(records), record
		altered[i].Payload, added.ID = withField(record.Payload), uuid.New()
		swapped, next := slices.Clone(records), (i+1)%len(records)
		swapped[i], swapped[next] = records[next], record
		for _, forgery := range []struct {
			records []audit.Record
			want    string
		}{
			{altered, "the records have been altered"},
			{swapped, "the records have been altered"},
			{slices.Delete(slices.Clone(records), i, i+1), "an event has been dropped"},
			{slices.Insert(slices.Clone(records), i, added), "an event has been added"},
		} {
			forged, what := signedByOther(resealed(forgery.records), audit.Scope{}), fmt.Sprint("forging line ", i+1)
			if _, err := verify(forged, otherPublic); err != nil {
				t.Fatalf("%s: the forgery's own chain is not sound: %v", what, err)
			}
			closing := len(forged) - 1
			wantRefused(t, what, replaced(forged, closing, lines[len(lines)-1]), key, forgery.want)
			wantRefused(t, what, forged, key, "not signed with the trusted key")
			claimed := strings.Replace(forged[closing], audit.FormatKey(otherPublic), audit.FormatKey(key), 1)
			wantRefused(t, what, replaced(forged, closing, claimed), key, "does not match its signature")
		}
	}
}

func TestOneRecomputedHashBreaksTheChain(t *testing.T) {
	records := realRecords()
	i := slices.IndexFunc(records, func(record audit.Record) bool { return record.Event == "check.finished" })
	records[i].Payload = withField(records[i].Payload)
	forged := resealed(records)[i]
	forged.Position = records[i].Position
	wantRefused(t, "one hash", replaced(realLines(), i, lineOf(forged)), serverKey(), "does not follow the event before it")
}
