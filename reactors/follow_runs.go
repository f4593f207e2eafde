package reactors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
)

// runFollower starts CI's runs, reads their results, and stops those that are stale.
type runFollower struct {
	*forgeLink
	// hinted are the commits whose runs a webhook has spoken of. The empty id stands for all.
	hinted    map[repo.CommitID]bool
	runsDueAt time.Time
	// allReadAt is when the runs of every commit were last read.
	allReadAt time.Time
	// hooksDueAt holds back start hooks after a failure, and cancelled has the stale runs that need no second request.
	hooksDueAt time.Time
	cancelled  map[cancellation]bool
}

func newRunFollower(link *forgeLink) *runFollower {
	return &runFollower{forgeLink: link, hinted: map[repo.CommitID]bool{}, cancelled: map[cancellation]bool{}}
}

func (f *runFollower) takeHints() <-chan struct{} {
	hints, more := f.Hints.takeCommits(f.key)
	maps.Copy(f.hinted, hints)
	return more
}

func (f *runFollower) startOver() { f.runsDueAt = time.Time{} }

func (f *runFollower) pass(ctx context.Context) error {
	f.startRuns(ctx)
	hinted, all := f.hinted, f.every(runsPollFactor, &f.runsDueAt)
	f.hinted = map[repo.CommitID]bool{}
	// Every push is a hint for all, and those are too many and too dear to follow closely.
	if all = all || hinted[""] && f.due(f.allReadAt.Add(min(f.PollInterval, maxPassSpacing))); all {
		f.allReadAt = time.Now()
	} else if hinted[""] {
		f.hinted[""] = true
	}
	// CI can speak of a commit before the end of its push is on record.
	for _, candidate := range f.state.Unpublished() {
		if hinted[candidate.Commit] {
			f.hinted[candidate.Commit] = true
		}
	}
	isQuiet := func(commit repo.CommitID) bool { return !all && !hinted[commit] }
	awaited := slices.DeleteFunc(f.state.AwaitedCommits(), isQuiet)
	stale := slices.DeleteFunc(slices.Clone(f.state.StaleRuns), func(stale queue.StaleRuns) bool {
		return isQuiet(stale.Commit) && f.cancelled[cancellation{attempt: stale.Attempt}]
	})
	if len(awaited) == 0 && len(stale) == 0 {
		return nil
	}
	adapter, err := f.Forges.Open(ctx, f.state.Remote)
	if err != nil {
		return err
	}
	return errors.Join(f.readRuns(ctx, adapter, awaited), f.stopStaleRuns(ctx, adapter, stale))
}

func (f *runFollower) readRuns(ctx context.Context, adapter scm.Forge, commits []repo.CommitID) error {
	for _, commit := range commits {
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
func (f *runFollower) startRuns(ctx context.Context) {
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

func (f *runFollower) call(ctx context.Context, hook policy.Hook) error {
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

// stopStaleRuns cancels what CI still runs for candidates that have ended, and frees the slot of each that has nothing left.
func (f *runFollower) stopStaleRuns(ctx context.Context, adapter scm.Forge, due []queue.StaleRuns) error {
	for _, stale := range due {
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
func (f *runFollower) cancel(ctx context.Context, adapter scm.Forge, check queue.Awaited, run forge.Run) bool {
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
