package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

// Options configures Run.
type Options struct {
	Source Source
	// Slots is how many checks run at once.
	Slots int
	// Dir holds the checkouts, and belongs to this runner alone. It is created if missing.
	Dir string
	// PassEnv names the variables that checks inherit, beyond those that every check gets.
	PassEnv []string
	// Signals may be nil. After the first no more checks are claimed, and the second stops those that run.
	Signals <-chan os.Signal
	// Logger may be nil.
	Logger *slog.Logger
}

// limits are fixed outside tests.
type limits struct {
	lease    time.Duration
	checkout time.Duration
}

type runner struct {
	Options
	limits limits
}

// Run claims and runs checks until ctx ends. Then it kills those still running, releases their claims, and returns nil.
// It outlasts a Source that is down, and gives up on one that refuses its credentials.
func Run(ctx context.Context, options Options) error {
	return runner{Options: options, limits: limits{lease: work.LeaseDuration, checkout: 30 * time.Minute}}.run(ctx)
}

func (r runner) run(ctx context.Context) (err error) {
	if r.Slots < 1 {
		return fault.New(fault.InvalidArgument, "a runner cannot have %d slots", r.Slots).Try("give it at least 1")
	}
	if r.Logger == nil {
		r.Logger = slog.New(slog.DiscardHandler)
	}
	if r.Dir, err = prepareWorkDir(r.Dir, r.Logger); err != nil {
		return err
	}
	var listener conc.WaitGroup
	defer listener.Wait()
	running, stop := context.WithCancel(ctx)
	defer stop()
	claiming, drain := context.WithCancel(running)
	defer drain()
	listener.Go(func() { r.obeySignals(running, drain, stop) })
	slots := pool.New().WithErrors().WithFirstError()
	for range r.Slots {
		slots.Go(func() error {
			err := r.serveSlot(running, claiming)
			if err != nil {
				stop()
			}
			return err
		})
	}
	return slots.Wait()
}

func (r runner) obeySignals(ctx context.Context, drain, stop func()) {
	for _, next := range []func(){drain, stop} {
		select {
		case <-r.Signals:
			r.Logger.Info("taking no more checks; another signal stops those that run")
			next()
		case <-ctx.Done():
			return
		}
	}
}

func (r runner) serveSlot(running, claiming context.Context) error {
	for claiming.Err() == nil {
		job, err := r.claim(claiming)
		switch {
		case err == nil:
			r.deliver(running, job)
		case errors.Is(err, work.ErrLeaseLost):
			// The answer to a claim was lost, and the claim has since ended. The next has a new key.
		case claiming.Err() == nil:
			return err
		}
	}
	return nil
}

func (r runner) claim(ctx context.Context) (job work.Job, err error) {
	key := rand.Text()
	err = retry(ctx, r.Logger, "claim a check", func() error {
		job, err = r.Source.Claim(ctx, key)
		if code := fault.CodeOf(err); code == fault.Unauthenticated || code == fault.PermissionDenied || code == fault.InvalidArgument {
			return backoff.Permanent(err)
		}
		return err
	})
	return job, err
}
