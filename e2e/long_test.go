//go:build long

package e2e

import (
	"testing"
	"time"
)

func TestLandingsGoOnAfterAMinuteWithoutEventStoreDB(t *testing.T) {
	t.Parallel()
	rideOutOutage(t, time.Minute)
}
