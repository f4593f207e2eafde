package runner

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/work"
)

// The tasks in this file run beside a check. Each returns the reason to stop it, or ctx's error.

func (d *delivery) keepLease(ctx context.Context) error {
	// The runner stops trusting a lease a little before the server does, so that two runs never overlap.
	trusted := d.limits.lease * 9 / 10
	renewed := time.Now()
	for {
		if err := pause(ctx, time.Until(renewed.Add(d.limits.lease/4))); err != nil {
			return err
		}
		inTime, cancel := context.WithDeadlineCause(ctx, renewed.Add(trusted), errNotRenewed)
		err := retry(inTime, d.log, "renew a lease", func() error {
			renewed = time.Now()
			return d.Source.Renew(inTime, d.job.Claim)
		})
		cancel()
		if err != nil {
			return err
		}
	}
}

func (d *delivery) watch(ctx context.Context) error {
	if err := retry(ctx, d.log, "watch a claim", func() error { return d.Source.Watch(ctx, d.job.Claim) }); err != nil {
		return err
	}
	return work.ErrLeaseLost
}

func (d *delivery) stream(ctx context.Context) error {
	for {
		if err := pause(ctx, streamInterval); err != nil {
			return err
		}
		if err := retry(ctx, d.log, "store a check's output", func() error { return d.sendBounded(ctx) }); err != nil {
			return err
		}
	}
}

// sendBounded keeps a call that hangs from holding up the final flush for ever.
func (d *delivery) sendBounded(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.limits.lease/2)
	defer cancel()
	return d.output.send(ctx)
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
