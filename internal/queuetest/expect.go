package queuetest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
)

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// JSON encodes a value, or fails the test.
func JSON(t testing.TB, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	Must(t, err)
	return string(encoded)
}

// WantSame fails the test unless two values have the same JSON, and shows where they part.
func WantSame(t testing.TB, what string, got, want any) {
	t.Helper()
	a, b := JSON(t, got), JSON(t, want)
	if a == b {
		return
	}
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	from := max(same-200, 0)
	t.Fatalf("%s: a difference at byte %d\n got: %.500s\nwant: %.500s", what, same, a[from:], b[from:])
}

// WantFault fails the test unless an error has a code, and a message that contains some words.
func WantFault(t testing.TB, err error, code fault.Code, words string) {
	t.Helper()
	if err == nil || fault.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %s with %q", err, code, words)
	}
}
