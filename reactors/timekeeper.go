package reactors

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/repository"
)

// clockCheckInterval bounds a wait for a time of day, since a timer does not see the clock being set.
const clockCheckInterval = time.Minute

// timekeeper fires a repository's schedules, and ends runs that will never finish. It needs nothing of the remote, so
// an outage there does not stop it.
type timekeeper struct {
	*watcher
	leasesDueAt time.Time
}

func (t *timekeeper) pass(ctx context.Context, state repository.State) (time.Time, error) {
	now := time.Now()
	dueAt := now.Add(time.Hour)
	if !state.NextTick().IsZero() {
		dueAt = now.Add(clockCheckInterval)
	}
	if tick := state.NextTick(); !tick.IsZero() && !tick.After(now) {
		if _, err := t.record(ctx, "keep_time", repository.Tick{}); err != nil {
			return dueAt, err
		}
	} else if !tick.IsZero() && tick.Before(dueAt) {
		dueAt = tick
	}
	if len(state.Holds()) == 0 {
		return dueAt, nil
	}
	var err error
	if !now.Before(t.leasesDueAt) {
		t.leasesDueAt, err = now.Add(leaseCheckInterval), t.Commands.ExpireRuns(ctx, state)
	}
	if t.leasesDueAt.Before(dueAt) {
		dueAt = t.leasesDueAt
	}
	return dueAt, err
}
