package bench

import (
	"context"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/projections"
	"github.com/interlock-mq/interlock/storage"
)

// benchmarkReplay times a projector from no read models to all of them indexed, switched in and at the head.
func (s *site) benchmarkReplay(b *testing.B) {
	must(b, projections.Discard(b.Context(), s.pool))
	before := spentSoFar(b)
	s.replay(b)
	replayed := spentSoFar(b).since(before)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(s.history.Events), "events")
	b.ReportMetric(replayed.wall.Seconds(), "replay-s")
	b.ReportMetric(s.copied.wall.Seconds(), "copy-s")
	b.ReportMetric(replayed.wall.Seconds()/s.copied.wall.Seconds(), "x-copy")
	b.ReportMetric(float64(peakResidentBytes(b))/1e6, "peak-MB")
	b.Logf("replay: %v; COPY: %v", replayed, s.copied)
}

func (s *site) replay(b *testing.B) {
	s.whileFollowing(b, func(projections.Reader) {
		var items int
		must(b, s.pool.QueryRow(b.Context(), "SELECT count(*) FROM read_models.item_status").Scan(&items))
		if want := s.history.State.ItemCount; items != want {
			b.Fatalf("the replay gave %d items, want %d", items, want)
		}
	})
}

// whileFollowing runs a projector, and calls use once it has reached the head.
func (s *site) whileFollowing(b *testing.B, use func(projections.Reader)) {
	projector := projections.New(projections.Options{Pool: s.pool, Log: s.log, Snapshots: storage.NewSnapshots(s.pool), Logger: s.logger})
	ctx, stop := context.WithCancel(b.Context())
	var running conc.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { projector.Run(ctx) })
	for head := logtest.Head(b, s.log); ; {
		_, changed := projector.Status()
		must(b, projector.Stopped())
		if projector.Ready(head) == nil {
			break
		}
		<-changed
	}
	use(projector.Reader(nil))
}
