package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

func wantEndings(t *testing.T, source *server, reports, releases int) {
	t.Helper()
	if len(source.results) != reports || len(source.released) != releases {
		t.Errorf("got %d reports and %d releases, want %d and %d", len(source.results), len(source.released), reports, releases)
	}
}

func TestACancelledClaimKillsTheCheckAndReportsNothing(t *testing.T) {
	t.Parallel()
	source := newServer()
	shutDown := serve(t, newRunner(t, source))
	child := source.startLingering(t)
	close(source.cancelled)
	wantGone(t, child)
	shutDown()
	wantEndings(t, source, 0, 0)
}

func TestShutdownKillsTheCheckAndReleasesIt(t *testing.T) {
	t.Parallel()
	source := newServer()
	shutDown := serve(t, newRunner(t, source))
	child := source.startLingering(t)
	shutDown()
	wantGone(t, child)
	wantEndings(t, source, 0, 1)
}

func TestACheckDiesWithItsLease(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name     string
		renew    func(context.Context) error
		releases int
	}{
		{"lost", func(context.Context) error { return fmt.Errorf("renew: %w", work.ErrLeaseLost) }, 0},
		{"refused until too late", func(context.Context) error { return errDown }, 1},
		{"unanswered", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var renewals atomic.Int32
			var failing atomic.Bool
			source := newServer()
			source.answer = func(ctx context.Context, method string) error {
				if method != "Renew" {
					return nil
				}
				if renewals.Add(1); failing.Load() {
					return c.renew(ctx)
				}
				return nil
			}
			r := newRunner(t, source)
			r.limits.lease = 8 * time.Second
			shutDown := serve(t, r)
			child := source.startLingering(t)
			eventually(t, "the check has outlived its first lease", func() bool { return renewals.Load() > 4 })
			wantEndings(t, source, 0, 0)

			failing.Store(true)
			wantGone(t, child)
			shutDown()
			wantEndings(t, source, 0, c.releases)
		})
	}
}

func TestFailedCallsAreRetried(t *testing.T) {
	t.Parallel()
	var failed sync.Map
	source := newServer()
	source.answer = func(_ context.Context, method string) error {
		if _, before := failed.LoadOrStore(method, true); !before && method != "Checkout" {
			return errDown
		}
		return nil
	}
	serve(t, newRunner(t, source))
	if result, output := source.check(t, newJob("echo once")); result.Verdict != work.Passed || output != "once\n" {
		t.Errorf("got %v and %q", result, output)
	}
}

func TestAKeyWhoseClaimIsOverIsReplaced(t *testing.T) {
	t.Parallel()
	var first string
	source := newServer()
	source.isSpent = func(key string) bool {
		first = cmp.Or(first, key)
		return key == first
	}
	serve(t, newRunner(t, source))
	if result, _ := source.check(t, newJob("true")); result.Verdict != work.Passed {
		t.Errorf("got %v", result)
	}
}

func TestShutdownDoesNotWaitForAServerThatIsDown(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	source := newServer()
	source.answer = func(context.Context, string) error {
		if down.Load() {
			return errDown
		}
		return nil
	}
	shutDown := serve(t, newRunner(t, source))
	child := source.startLingering(t)
	down.Store(true)
	shutDown()
	wantGone(t, child)
	wantEndings(t, source, 0, 0)
}

func TestRunGivesUpOnWhatRetryingCannotMend(t *testing.T) {
	t.Parallel()
	source := newServer()
	source.answer = func(context.Context, string) error { return fault.New(fault.Unauthenticated, "the token was revoked") }
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{Source: source, Slots: 2, Dir: t.TempDir()}, "the token was revoked"},
		{Options{Source: source, Slots: 0, Dir: t.TempDir()}, "0 slots"},
		{Options{Source: source, Slots: 1}, "for checkouts"},
	} {
		if err := Run(t.Context(), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
