package reactors

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/queue"
)

const retryDelayMax = 15 * time.Second

// newRetry spaces the passes of a loop that keeps failing.
func newRetry() *backoff.ExponentialBackOff {
	retry := backoff.NewExponentialBackOff()
	retry.InitialInterval, retry.MaxInterval = 250*time.Millisecond, retryDelayMax
	return retry
}

// sleep returns at a time, when woken, or when ctx ends.
func sleep(ctx context.Context, wake <-chan struct{}, until time.Time) {
	sleepUntilEither(ctx, wake, nil, until)
}

func sleepUntilEither(ctx context.Context, one, other <-chan struct{}, until time.Time) {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	select {
	case <-one:
	case <-other:
	case <-timer.C:
	case <-ctx.Done():
	}
}

// apart does work on a goroutine of its own. States are large values, and the stack that they grow is then freed, where
// that of a loop would be kept through its sleep. A panic is an error, so that one queue's bug takes no other down.
func apart(work func() error) (err error) {
	var worker conc.WaitGroup
	worker.Go(func() { err = work() })
	if panicked := worker.WaitAndRecover(); panicked != nil {
		return panicked.AsError()
	}
	return err
}

// withQueue does work on a queue's latest state, if it exists. The channel is closed when there may be a later one.
func withQueue(ctx context.Context, service *commands.Service, key queue.Key, work func(queue.State) error) (changed <-chan struct{}, err error) {
	err = apart(func() (err error) {
		var state queue.State
		if state, changed, err = service.Watch(ctx, key); err != nil || !state.Exists() {
			return err
		}
		return work(state)
	})
	return changed, err
}
