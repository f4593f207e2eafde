package reactors

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
)

// follower keeps a queue in agreement with its pull requests and its target's protection.
type follower struct {
	*forgeLink
	// runsFailing is set while CI's runs cannot be read.
	runsFailing *atomic.Bool

	sweepDueAt, protectionDueAt time.Time
	hinted                      map[int]bool
	pulls                       map[int]*followed
}

func newFollower(link *forgeLink, runsFailing *atomic.Bool) *follower {
	return &follower{forgeLink: link, runsFailing: runsFailing, hinted: map[int]bool{}, pulls: map[int]*followed{}}
}

func (f *follower) takeHints() <-chan struct{} {
	hints, more := f.Hints.takePulls(f.key)
	maps.Copy(f.hinted, hints)
	return more
}

func (f *follower) startOver() { f.sweepDueAt, f.protectionDueAt = time.Time{}, time.Time{} }

func (f *follower) pass(ctx context.Context) error {
	adapter, err := f.Forges.Open(ctx, f.state.Remote)
	if err != nil {
		return err
	}
	f.spreadHint()
	// Only a forge that has just answered is known to be back.
	recovering := f.state.ForgeTrouble != nil && !f.runsFailing.Load()
	if recovering {
		f.startOver()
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
	if !recovering || f.runsFailing.Load() {
		f.due(time.Now().Add(f.PollInterval))
		return nil
	}
	trouble := f.state.ForgeTrouble.Text
	if err := f.record(ctx, queue.NoteForgeTrouble{}); err != nil || !f.runsFailing.Load() {
		return err
	}
	// Reading runs has failed in this very moment, and found the trouble on record already.
	return f.record(ctx, queue.NoteForgeTrouble{Detail: trouble})
}

// isolate keeps one pull request's failure from stopping the others. Only a rate limit stops them all.
func (f *follower) isolate(ctx context.Context, number int, err error) error {
	if _, throttled := forge.ThrottledUntil(err); err == nil || throttled || ctx.Err() != nil {
		return err
	}
	f.logger.Warn("a pull request will be tried again", "change", forge.Name(number), "error", err)
	return nil
}
