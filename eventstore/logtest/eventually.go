package logtest

import (
	"testing"
	"time"
)

// Eventually waits for a condition that nothing signals.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ticker := time.NewTicker(2 * time.Millisecond)
	defer ticker.Stop()
	for timeout := time.After(Patience); !holds(); {
		select {
		case <-ticker.C:
		case <-timeout:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
