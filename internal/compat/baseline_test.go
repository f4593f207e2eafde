package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// edited makes the one change of an example.
func edited(t *testing.T, source, old, replacement string) string {
	t.Helper()
	if count := strings.Count(source, old); count != 1 {
		t.Fatalf("the example has %q %d times", old, count)
	}
	return strings.Replace(source, old, replacement, 1)
}

func TestOnlyAnUpdateRecordsAndNeverABreak(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.txt")
	for i, step := range []struct {
		current         string
		update          bool
		refusal, record string
	}{
		{"a\n", false, "make baseline", ""},
		{"a\n", true, "", "a\n"},
		{"a\n", false, "", "a\n"},
		{"a\nb\n", false, "make baseline", "a\n"},
		{"a\nb\n", true, "", "a\nb\n"},
		{"b\nc\n", false, "a is gone", "a\nb\n"},
		{"b\nc\n", true, "a is gone", "a\nb\n"},
	} {
		err := hold(path, step.current, JudgeListings, step.update)
		if (err != nil) != (step.refusal != "") || err != nil && !strings.Contains(err.Error(), step.refusal) {
			t.Errorf("step %d: got the error %v, want %q", i, err, step.refusal)
		}
		if record, _ := os.ReadFile(path); string(record) != step.record {
			t.Errorf("step %d: the record is %q, want %q", i, record, step.record)
		}
	}
}

func TestARecordThatWasMadeAnewStillAnswersToTheRelease(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "record.txt"), []byte("a\n"), 0o644))
	gittest.Git(t, dir, "init")
	gittest.Git(t, dir, "add", ".")
	gittest.Git(t, dir, "commit", "--message", "Record")
	must(t, holdToRelease(dir, "record.txt", "b\n", JudgeListings))

	gittest.Git(t, dir, "tag", "v1.0.0")
	must(t, os.Remove(filepath.Join(dir, "record.txt")))
	must(t, holdToRelease(dir, "record.txt", "a\nb\n", JudgeListings))
	if err := holdToRelease(dir, "record.txt", "b\n", JudgeListings); err == nil || !strings.Contains(err.Error(), "v1.0.0:\na is gone") {
		t.Errorf("got %v, want a refusal that names the release", err)
	}
}
