package main

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

const (
	pollDelayFirst = 15 * time.Millisecond
	pollDelayMax   = 500 * time.Millisecond
)

// progress is what one look at the server found.
type progress int

const (
	unchanged progress = iota
	// moved makes the next look come soon, since one change tends to follow another.
	moved
	finished
)

var (
	errTimedOut    = errors.New("timed out")
	errInterrupted = fault.New(fault.Cancelled, "interrupted; the queue goes on")
)

// poll looks until look has finished, quickly at first and then less often. It rides out a restart of the server.
// It returns errTimedOut once timeout has passed, unless that is 0, and errInterrupted at a signal.
func (a *app) poll(ctx context.Context, api *client.Client, timeout time.Duration, look func(context.Context, *client.Client) (progress, error)) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimedOut)
		defer cancel()
	}
	delays := &backoff.ExponentialBackOff{InitialInterval: pollDelayFirst, Multiplier: 1.3, MaxInterval: pollDelayMax}
	var downSince time.Time
	for {
		found, err := look(ctx, api)
		switch {
		case err == nil && found == finished:
			return nil
		case ctx.Err() != nil:
			return whyEnded(ctx)
		case err == nil:
			if !downSince.IsZero() {
				a.sayRestored()
			}
			if downSince = (time.Time{}); found == moved {
				delays.Reset()
			}
		case !isOutage(err) || !downSince.IsZero() && time.Since(downSince) > client.DefaultPatience:
			return err
		default:
			if downSince.IsZero() {
				downSince = time.Now()
				a.sayLost(err)
			}
			// A server that is restarted may listen somewhere else, and says where in its data folder.
			if found, err := connect(); err == nil {
				api = found
			}
		}
		select {
		case <-ctx.Done():
			return whyEnded(ctx)
		case <-time.After(delays.NextBackOff()):
		}
	}
}

func (a *app) sayLost(cause error) {
	a.out.Say("%v; trying again for up to %s", cause, text.Duration(client.DefaultPatience))
}

func (a *app) sayRestored() { a.out.Say("the server answers again") }

func isOutage(err error) bool {
	code := client.CodeOf(err)
	return code == client.CodeUnavailable || code == client.CodeDeadlineExceeded || code == client.CodeCancelled
}

func whyEnded(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), errTimedOut) {
		return errTimedOut
	}
	return errInterrupted
}
