package membership_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/replica"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/server/membership"
	"github.com/interlock-mq/interlock/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func optionsOf(leases *storage.Replicas, id string, fit func(context.Context) error) membership.Options {
	return membership.Options{
		Self: replica.Member{Identity: replica.Identity{ID: id, Instance: id}}, Lease: 3 * time.Second, Leases: leases, Fit: fit,
		Keys: func() string { return "" }, Runners: func() []work.Presence { return nil }, Logger: slog.New(slog.DiscardHandler),
	}
}

func join(t *testing.T, leases *storage.Replicas, id string, fit func(context.Context) error) *membership.Roster {
	roster, err := membership.Join(t.Context(), optionsOf(leases, id, fit))
	if err != nil {
		t.Fatal(err)
	}
	var running conc.WaitGroup
	running.Go(func() { roster.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return roster
}

func TestAnUnfitReplicaLapsesHoweverOftenItReadsTheLeases(t *testing.T) {
	leases := storage.NewReplicas(pgtest.Pool(t))
	var cutOff atomic.Bool
	west := join(t, leases, "west", func(context.Context) error {
		if cutOff.Load() {
			return errors.New("the log cannot be reached")
		}
		return nil
	})
	east := join(t, leases, "east", nil)
	// A read has only as long as the lease lasts, so one that fails tells nothing.
	isLive := func(want bool) func() bool {
		return func() bool {
			_, err := west.Confirm(t.Context())
			live, _ := east.Live()
			return err == nil && live.Has("west") == want
		}
	}
	logtest.Eventually(t, "the west is live", isLive(true))
	cutOff.Store(true)
	logtest.Eventually(t, "the west has lapsed", isLive(false))
	cutOff.Store(false)
	logtest.Eventually(t, "the west is back", isLive(true))
}

func TestAReplicaThatIsFitAgainIsLiveAsSoonAsItReadsTheLeases(t *testing.T) {
	leases := storage.NewReplicas(pgtest.Pool(t))
	var cutOff atomic.Bool
	cutOff.Store(true)
	// It does not run, so only its own calls can find it fit.
	west, err := membership.Join(t.Context(), optionsOf(leases, "west", func(context.Context) error {
		if cutOff.Load() {
			return errors.New("the log cannot be reached")
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	east := join(t, leases, "east", nil)
	isLive := func(want bool) func() bool {
		return func() bool {
			_, westErr := west.Confirm(t.Context())
			live, eastErr := east.Confirm(t.Context())
			return westErr == nil && eastErr == nil && live.Has("west") == want
		}
	}
	logtest.Eventually(t, "the west has lapsed", isLive(false))
	cutOff.Store(false)
	logtest.Eventually(t, "the west is back", isLive(true))
}
