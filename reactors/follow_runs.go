package reactors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/scm"
)

func (f *follower) readRuns(ctx context.Context, adapter scm.Forge) error {
	for _, commit := range f.state.AwaitedCommits() {
		runs, err := adapter.Runs(ctx, commit)
		if err == nil {
			err = f.record(ctx, queue.ObserveRuns{Commit: commit, Runs: runs})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startRuns calls the start hooks that are due. One that keeps failing ends as a check that never started.
func (f *follower) startRuns(ctx context.Context) {
	for _, awaited := range f.state.Unrequested() {
		if !f.due(f.hooksDueAt) {
			return
		}
		hook, _ := awaited.Fill(*awaited.Definition.StartHook, "")
		err := f.call(ctx, hook)
		if err == nil {
			err = f.record(ctx, queue.RecordRequest{Run: awaited.Run})
		}
		if err != nil && ctx.Err() == nil {
			f.logger.Warn("a start hook failed, and will be tried again", "check", awaited.Check, "error", err)
			f.hooksDueAt = time.Now().Add(sweepPollFactor * f.PollInterval)
			f.due(f.hooksDueAt)
		}
	}
}

func (f *follower) call(ctx context.Context, hook policy.Hook) error {
	request, err := http.NewRequestWithContext(ctx, hook.Method, hook.URL, strings.NewReader(hook.Body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if hook.Secret != "" {
		token, err := f.Secrets.Get(ctx, f.key.Tenant, hook.Secret)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	}
	hookClient := &http.Client{
		Transport: f.Transports.For(f.key.Tenant), Timeout: 20 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := hookClient.Do(request)
	if err != nil {
		return err
	}
	if err := response.Body.Close(); err != nil || response.StatusCode/100 == 2 {
		return err
	}
	return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
}

// cancellation names a stale run. With only an attempt, it stands for having looked at that attempt.
type cancellation struct {
	attempt           int
	check, handle, at string
}

func (f *follower) hasNewStaleRuns() bool {
	for _, stale := range f.state.StaleRuns {
		if !f.cancelled[cancellation{attempt: stale.Attempt}] {
			return true
		}
	}
	return false
}

// stopStaleRuns cancels what CI still runs for candidates that have ended, and frees the slot of each that has nothing left.
func (f *follower) stopStaleRuns(ctx context.Context, adapter scm.Forge) error {
	for _, stale := range f.state.StaleRuns {
		runs, err := adapter.Runs(ctx, stale.Commit)
		if err != nil && !forge.IsRefusal(err) {
			return err
		}
		f.cancelled[cancellation{attempt: stale.Attempt}] = true
		stopped, going := 0, 0
		for _, check := range stale.Checks {
			for _, run := range f.state.OpenRuns(check, runs) {
				key := cancellation{stale.Attempt, check.Check, run.Handle, run.URL}
				if _, tried := f.cancelled[key]; !tried {
					f.cancelled[key] = f.cancel(ctx, adapter, check, run)
				}
				if f.cancelled[key] {
					stopped++
				} else {
					going++
				}
			}
		}
		if going > 0 && time.Now().Before(stale.Until) {
			continue
		}
		if err := f.record(ctx, queue.EndStaleRuns{Attempt: stale.Attempt, Cancelled: stopped}); err != nil {
			return err
		}
		maps.DeleteFunc(f.cancelled, func(key cancellation, _ bool) bool { return key.attempt == stale.Attempt })
	}
	return nil
}

// cancel stops a run through the forge, or else through the check's hook, and reports whether either did.
func (f *follower) cancel(ctx context.Context, adapter scm.Forge, check queue.Awaited, run forge.Run) bool {
	err := adapter.CancelRun(ctx, run)
	if err == nil {
		f.spendWrite()
	}
	if hook := check.Definition.CancelHook; err != nil && hook != nil {
		if filled, ok := check.Fill(*hook, run.URL); ok {
			err = f.call(ctx, filled)
		}
	}
	if err != nil && !errors.Is(err, forge.ErrUnsupported) {
		f.logger.Warn("a stale run was not cancelled, and keeps its slot until it ends", "check", check.Check, "error", err)
	}
	return err == nil
}
