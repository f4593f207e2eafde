//go:build long

package esdb

import (
	"testing"
	"time"
)

func TestMinuteLongOutageLosesNothing(t *testing.T) { rideOutOutage(t, time.Minute, patienceDefault) }
