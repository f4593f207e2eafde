package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/interlock-mq/interlock/domain/work"
)

// retry repeats a call to the Source until it succeeds, the claim is over, or ctx ends.
func retry(ctx context.Context, logger *slog.Logger, action string, call func() error) error {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 50*time.Millisecond, 5*time.Second
	attempt := func() (struct{}, error) {
		err := call()
		if errors.Is(err, work.ErrLeaseLost) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	notify := func(err error, delay time.Duration) {
		logger.Warn("could not "+action, "error", err, "retryIn", delay.Round(time.Millisecond))
	}
	_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(0), backoff.WithNotify(notify))
	return err
}
