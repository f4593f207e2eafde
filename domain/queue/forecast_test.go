package queue_test

import (
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/queue"
)

func TestEachPlaceBeyondTheHorizonWaitsOnePaceMore(t *testing.T) {
	q := newBigQueue(t)
	q.fill(planner.Horizon+5, queue.Entry{})
	q.state.Knowledge.Memory.RunTime = time.Minute
	forecast, position := q.state.Forecast(), 0
	var before time.Time
	for item := range q.state.InOrder() {
		prospect := forecast.Of(item.ID)
		if position++; prospect.Position != position {
			t.Fatalf("%s is at %d, want %d", item.ID, prospect.Position, position)
		}
		// In serial mode the pace is one run.
		if gap := prospect.LandsAt.Sub(before); position > planner.Horizon && gap != time.Minute {
			t.Errorf("position %d lands %s after the one before", position, gap)
		}
		before = prospect.LandsAt
	}
	if got := forecast.Of("unknown"); got != (queue.Prospect{}) {
		t.Errorf("an item that is not in line has the prospect %+v", got)
	}
}
