package storage_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/storage"
)

func reached(revision int) aggregate.Bound {
	return aggregate.Bound{
		Revision: eventstore.Revision(revision), Position: eventstore.Position{Commit: uint64(revision)}, Time: time.Unix(int64(revision), 0),
	}
}

func TestSnapshotsAreThinned(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	snapshots := storage.NewSnapshots(pool)
	save := func(format, stream string, revision int) {
		queuetest.Must(t, snapshots.Save(t.Context(), aggregate.Snapshot{Format: format, Stream: stream, Reached: reached(revision), Data: []byte("state")}))
	}
	wantKept := func(want ...string) {
		t.Helper()
		found, _ := pool.Query(t.Context(), "SELECT concat_ws(' ', format, stream, revision) FROM snapshots ORDER BY stream, revision")
		kept, err := pgx.CollectRows(found, pgx.RowTo[string])
		queuetest.Must(t, err)
		queuetest.WantSame(t, "the snapshots", kept, want)
	}
	save("old", "a", 5)
	save("old", "b", 99_999)
	for revision := 1000; revision <= 25_000; revision += 1000 {
		save("new", "a", revision)
	}
	wantKept("new a 1000", "new a 10000", "new a 20000", "new a 24000", "new a 25000", "old b 99999")
	save("new", "a", 15_000)
	wantKept("new a 1000", "new a 10000", "new a 15000", "old b 99999")
	queuetest.Must(t, snapshots.Clear(t.Context()))
	wantKept([]string{}...)
}

func TestSnapshotIsTheLatestWithinEachPartOfABound(t *testing.T) {
	t.Parallel()
	snapshots := storage.NewSnapshots(pgtest.Pool(t))
	for _, revision := range []int{9, 10_000, 20_000} {
		snapshot := aggregate.Snapshot{Format: "f", Stream: "a", Reached: reached(revision), Data: fmt.Append(nil, revision)}
		queuetest.Must(t, snapshots.Save(t.Context(), snapshot))
	}
	for limit, want := range map[int]string{8: "", 9: "9", 19_999: "10000", 20_000: "20000"} {
		byRevision, byPosition, byTime := aggregate.Latest, aggregate.Latest, aggregate.Latest
		byRevision.Revision, byPosition.Position, byTime.Time = reached(limit).Revision, reached(limit).Position, reached(limit).Time
		for _, bound := range []aggregate.Bound{byRevision, byPosition, byTime} {
			got, found, err := snapshots.Load(t.Context(), "f", "a", bound)
			if err != nil || string(got.Data) != want || found != (want != "") {
				t.Errorf("within %v: got %q, %t, %v; want %q", bound, got.Data, found, err, want)
			}
		}
	}
}
