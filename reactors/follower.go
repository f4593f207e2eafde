package reactors

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
)

// How many poll intervals pass between two reads of each sort, when no webhook calls.
const (
	runsPollFactor       = 3
	sweepPollFactor      = 5
	protectionPollFactor = 30
	// maxPassSpacing is the longest that a follower rests between passes, so that a burst of hints is one read.
	maxPassSpacing = time.Second

	forgeCause = "observe_forge"
)

// follower keeps one queue and its forge in agreement. It runs beside the queue's reactor, so that a slow API holds up
// no build. Like that, it remembers only what saves it requests.
type follower struct {
	*reactor
	// state is the latest that it has seen or brought about.
	state queue.State

	runsDueAt, sweepDueAt, protectionDueAt time.Time
	hinted                                 map[int]bool
	pulls                                  map[int]*followed
	writes                                 *writeLedger
	// hooksDueAt holds back start hooks after a failure, and cancelled has the stale runs that need no second request.
	hooksDueAt time.Time
	cancelled  map[cancellation]bool
}

func follow(ctx context.Context, options Options, key queue.Key, writes *writeLedger) {
	f := &follower{reactor: newReactor(options, key), writes: writes, hinted: map[int]bool{}, pulls: map[int]*followed{}, cancelled: map[cancellation]bool{}}
	for failures := 0; ctx.Err() == nil; {
		state, changed, err := f.Commands.Watch(ctx, key)
		if err == nil && state.Exists() && (!state.OnForge() || state.Archived && state.Unconcluded.Len() == 0) {
			return
		}
		hints, hinted := f.Hints.take(key)
		maps.Copy(f.hinted, hints)
		f.state, f.wakeAt = state, time.Now().Add(sweepPollFactor*f.PollInterval)
		if err == nil && state.Exists() {
			if panicked := panics.Try(func() { err = f.pass(ctx) }); panicked != nil {
				err = panicked.AsError()
			}
		}
		rest := time.Now().Add(min(f.PollInterval, maxPassSpacing))
		if err != nil && ctx.Err() == nil {
			f.logger.Warn("the forge cannot be followed, and will be tried again", "error", err)
			_ = f.record(ctx, queue.NoteForgeTrouble{Detail: remoteError{err}.Error()}) // If the log is down too, the reactor says so.
			failures++
			rest = time.Now().Add(min(time.Duration(failures)*f.PollInterval, retryDelayMax))
			if until, throttled := forge.ThrottledUntil(err); throttled && until.After(rest) {
				rest = until
			}
			f.wakeAt, f.runsDueAt, f.sweepDueAt, f.protectionDueAt = rest, time.Time{}, time.Time{}, time.Time{}
		} else {
			failures = 0
		}
		sleep(ctx, nil, rest)
		sleepUntilEither(ctx, changed, hinted, f.wakeAt)
	}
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

func (f *follower) record(ctx context.Context, command queue.Command) error {
	return f.adopt(f.Commands.Record(ctx, f.key, forgeCause, command))
}

func (f *follower) adopt(outcome commands.QueueOutcome, err error) error {
	if err == nil {
		f.state = outcome.State
	}
	for _, payload := range outcome.Events {
		narrate(f.logger, payload)
	}
	return err
}

// every reports whether a periodic read is due, and if so sets the time of the next.
func (f *follower) every(factor time.Duration, dueAt *time.Time) bool {
	due := f.due(*dueAt)
	if due {
		*dueAt = time.Now().Add(factor * f.PollInterval)
		f.due(*dueAt)
	}
	return due
}

func (f *follower) pass(ctx context.Context) error {
	adapter, err := f.Forges.Open(ctx, f.state.Remote)
	if err != nil {
		return err
	}
	f.startRuns(ctx)
	if hinted := f.takeHint(); f.every(runsPollFactor, &f.runsDueAt) || hinted || f.hasNewStaleRuns() {
		if err := errors.Join(f.readRuns(ctx, adapter), f.stopStaleRuns(ctx, adapter)); err != nil {
			return err
		}
	}
	if f.every(protectionPollFactor, &f.protectionDueAt) {
		if err := f.adopt(f.Commands.ReadProtection(ctx, f.state)); err != nil {
			return err
		}
	}
	if timed := f.every(sweepPollFactor, &f.sweepDueAt); timed || f.needsSweep() {
		if err := f.sweep(ctx, timed); err != nil {
			return err
		}
	}
	if err := f.tellAll(ctx, adapter); err != nil || f.state.ForgeTrouble == nil {
		return err
	}
	return f.record(ctx, queue.NoteForgeTrouble{})
}

// isolate keeps one pull request's failure from stopping the others. Only a rate limit stops them all.
func (f *follower) isolate(ctx context.Context, number int, err error) error {
	if _, throttled := forge.ThrottledUntil(err); err == nil || throttled || ctx.Err() != nil {
		return err
	}
	f.logger.Warn("a pull request will be tried again", "change", forge.Name(number), "error", err)
	return nil
}
