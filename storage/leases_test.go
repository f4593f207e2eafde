package storage_test

import (
	"testing"
	"time"

	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/storage"
)

func TestALeaseOnlyGrowsUntilItEnds(t *testing.T) {
	leases := storage.NewLeases(pgtest.Pool(t))
	wantExpiry := func(lease string, want time.Time) {
		t.Helper()
		got, found, err := leases.Expiry(t.Context(), lease)
		must(t, err)
		if !got.Equal(want) || found == want.IsZero() {
			t.Errorf("lease %s: got %v, %t; want %v", lease, got, found, want)
		}
	}
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

	wantExpiry("a", time.Time{})
	must(t, leases.Renew(t.Context(), "a", noon))
	must(t, leases.Renew(t.Context(), "b", noon))
	must(t, leases.Renew(t.Context(), "a", noon.Add(time.Minute)))
	must(t, leases.Renew(t.Context(), "a", noon.Add(time.Second)))
	wantExpiry("a", noon.Add(time.Minute))

	must(t, leases.End(t.Context(), "a"))
	must(t, leases.End(t.Context(), "a"))
	wantExpiry("a", time.Time{})
	wantExpiry("b", noon)
}
