package audit_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/interlock-mq/interlock/audit"
)

// savedForms are the real export as people's tools save it.
func savedForms() map[string]string {
	export := strings.Join(realLines(), "")
	return map[string]string{
		"as written":    export,
		"no last break": strings.TrimSpace(export),
		"Windows":       "\ufeff" + strings.ReplaceAll(export, "\n", "\r\n"),
		"blank lines":   strings.ReplaceAll(export, "\n", "\n \n"),
		"spaced":        strings.ReplaceAll(export, `,"actor":`, `, "actor": `),
		"UTF-16":        must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(export)),
		"array":         "[\n" + strings.ReplaceAll(strings.TrimSpace(export), "\n", ",\n") + "\n]\n",
	}
}

func TestARealExportIsCompleteHoweverItWasSaved(t *testing.T) {
	for form, export := range savedForms() {
		verdict, err := verify([]string{export}, serverKey())
		if err != nil || int(verdict.Events) != len(realRecords()) || len(verdict.Landings) != 2 || !strings.Contains(verdict.Proves(), "intact and complete") {
			t.Errorf("%s: %+v, %v", form, verdict, err)
		}
	}
}

func TestAnotherKeyIsRefused(t *testing.T) {
	wantRefused(t, "another key", realLines(), otherPublic, "but claims the key "+audit.FormatKey(serverKey()))
}

func TestAFilteredExportProvesIntegrityButNotCompleteness(t *testing.T) {
	records := slices.DeleteFunc(realRecords(), func(record audit.Record) bool { return !strings.HasPrefix(record.Event, "item.") })
	for _, scope := range []audit.Scope{{Events: []string{"item"}}, {Actor: "admin"}, {Since: time.Unix(1, 0)}, {Until: time.Unix(1, 0)}} {
		lines := signedByOther(records, scope)
		verdict, err := verify(lines, otherPublic)
		if err != nil || verdict.Complete || !strings.Contains(verdict.Proves(), "integrity but not completeness") {
			t.Errorf("%s: %+v, %v", scope.Filter(), verdict, err)
		}
		wantRefused(t, scope.Filter(), lines[1:], otherPublic, "an event has been dropped")
	}
	wantRefused(t, "gaps that a server signed", signedByOther(records, audit.Scope{Queue: "app"}), otherPublic, "missing before line 1")
}

func FuzzVerify(f *testing.F) {
	for _, export := range savedForms() {
		f.Add(export)
	}
	lines, key := realLines(), serverKey()
	for _, seed := range []string{"", "[", "null\n", "id,event\n", `{"closing":null,"metadata":0}`, lines[0], lines[len(lines)-1]} {
		f.Add(seed)
	}
	signed := must(verify(lines, key))
	f.Fuzz(func(t *testing.T, export string) {
		if verdict, err := verify([]string{export}, key); err == nil && !reflect.DeepEqual(verdict, signed) {
			t.Errorf("accepted something that was never signed: %+v", verdict)
		}
	})
}
