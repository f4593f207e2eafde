package projections

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

// spoilers each store an append whose first event is sound, and whose second cannot be folded.
var spoilers = map[string]func(*queuetest.Queue){
	"does not know": func(q *queuetest.Queue) {
		drafts := q.Drafts(queue.RemoteFailed{}, queue.RemoteRecovered{})
		drafts[1].Type = "queue.teleported"
		q.Forge(drafts...)
	},
	"is not live": func(q *queuetest.Queue) { q.Forge(q.Drafts(queue.RemoteFailed{}, queue.ItemReleased{})...) },
	brokenHash: func(q *queuetest.Queue) {
		store := q.Store
		q.Store = func(next eventstore.Append) {
			next.Events[1].Data = []byte(`{"altered":true}`)
			store(next)
		}
		q.Forge(q.Drafts(queue.RemoteFailed{}, queue.RemoteRecovered{})...)
		q.Store = store
	},
}

const brokenHash = "does not match its hash"

func TestUnfoldableEventStopsLoudlyJustBeforeItsAppend(t *testing.T) {
	t.Parallel()
	for words, spoil := range spoilers {
		t.Run(words, func(t *testing.T) {
			onBothLogs(t, func(t *testing.T, s *site) {
				s.start().settle().stop()
				q := s.history.Queue(tenant, "main")
				q.Work(30)
				sound, soundItems := s.head(), q.State.ItemCount
				spoil(q)
				q.Add("later")
				hasStopped := func(status Status) bool { return status.Condition == Stopped && strings.Contains(status.Error, words) }

				// The second start shows that a restart does not skip the event either.
				for range 2 {
					r := s.start()
					r.awaitAll("all have stopped", func(status Status) bool { return hasStopped(status) && status.Position == sound })
					wantStopped(t, r.Ready(eventstore.Start), words)
					summary, err := r.Queue(t.Context(), View{Key: q.Key})
					found, _ := r.itemsOf(q.Key)
					if err != nil || summary.Trouble != nil || len(found) != soundItems || !s.logged.has("level=ERROR") {
						t.Fatalf("got %d items, want %d, no trouble and a logged error: %+v, %v", len(found), soundItems, summary, err)
					}
					r.stop()
				}

				must(t, Discard(t.Context(), s.pool))
				r := s.start()
				r.awaitAll("the rebuild has stopped", hasStopped)
				wantSame(t, "the checkpoints", s.column("SELECT DISTINCT position FROM projection_checkpoints"), []Position{sound})
				_, err := r.itemsOf(q.Key)
				wantStopped(t, err, words)
			})
		})
	}
}

func TestRefusedRowStopsOnlyItsProjection(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	r := s.start().settle()
	s.exec("ALTER TABLE read_models.item_status ADD CONSTRAINT picky CHECK (change <> 'refused')")
	sound := s.head()
	q.Add("refused")
	q.Land()
	head := s.head()
	r.awaitAll("item_status has stopped, and the rest go on", func(status Status) bool {
		if status.Name == "item_status" {
			return status.Condition == Stopped && status.Position == sound && strings.Contains(status.Error, "picky")
		}
		return status.Condition == Following && status.Position == head
	})

	now, err := r.QueueAt(t.Context(), q.Key, &head, nil)
	must(t, err)
	_, err = r.Items(t.Context(), now.View, ItemFilter{}, everything)
	wantFault(t, err, fault.Unavailable, "item_status has stopped")

	r.replay("item_status")
	logtest.Eventually(t, "the replay has mended it", func() bool { return r.Ready(head) == nil })
	s.wantRowsOfAReplay()
}

func TestAReplayOnOneReplicaMendsAProjectionThatHasStoppedOnAnother(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	first := s.start().settle()
	s.exec("ALTER TABLE read_models.item_status ADD CONSTRAINT picky CHECK (change <> 'refused')")
	q.Add("refused")
	head := s.head()
	hasStoppedAlone := func(status Status) bool {
		return status.Name == "item_status" && status.Condition == Stopped || status.Condition == Following && status.Position == head
	}
	first.awaitAll("item_status has stopped on the first", hasStoppedAlone)
	second := s.start()
	second.awaitAll("item_status has stopped on the second", hasStoppedAlone)

	first.replay("item_status")
	logtest.Eventually(t, "the second is ready again", func() bool { return second.Ready(head) == nil })
	second.wantItems(q)
}

func TestRefusedRowStopsOnlyItsRebuild(t *testing.T) {
	s := onPostgres(t)
	s.history.Queue(tenant, "main").Work(60)
	head := s.head()
	r := s.start(release(func(next *table[*queue.Item]) {
		next.body = func(*queue.Item) ([]byte, error) { return []byte("not JSON"), nil }
	}))
	r.awaitAll("all but item_status are built", func(status Status) bool {
		return status.Name == "item_status" && status.Condition == Stopped || status.Condition == Following && status.Position == head
	})
}

func TestSecondProjectorAppliesNothingTwice(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	q.Work(60)
	first, second := s.start(), s.start()
	first.settle()
	second.settle()
	q.Work(60)
	first.settle().stop()
	second.settle().stop()
	s.wantRowsOfAReplay()

	overtaken, _, err := second.survey(t.Context())
	must(t, err)
	seen := len(s.stored())
	q.Land()
	s.start().settle().stop()
	if err := overtaken.apply(t.Context(), s.stored()[seen:]); !errors.Is(err, errCheckpointMoved) {
		t.Fatalf("a writer that was overtaken got %v", err)
	}
	s.wantRowsOfAReplay()
}

func TestHalfADecisionIsNeverVisible(t *testing.T) {
	s := onPostgres(t)
	s.recordCheckpoints()
	q := s.history.Queue(tenant, "main")
	q.Work(40)
	q.Build()
	q.Test(work.Passed)
	q.Submit()
	r := s.start(func(p *Projector) { p.eventsPerBatch = 1 }).settle()
	before := s.rows()

	blocker, err := s.pool.Begin(t.Context())
	must(t, err)
	defer func() { _ = blocker.Rollback(t.Context()) }()
	_, err = blocker.Exec(t.Context(), "SELECT FROM read_models.submissions FOR UPDATE")
	must(t, err)
	q.Push()
	logtest.Eventually(t, "the writer has come as far as the submissions", func() bool {
		return len(s.column("SELECT query FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'")) > 0
	})
	wantSame(t, "the rows", s.rows(), before)
	must(t, blocker.Rollback(t.Context()))
	r.settle()

	moves := s.column("SELECT position FROM moves")
	for _, stored := range s.stored() {
		if stored.LeavesAppendOpen() && slices.Contains(moves, stored.Position.String()) {
			t.Errorf("a table stood in the middle of an append, after %s", stored.Type)
		}
	}
}

func TestCutConnectionsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	server := esdbtest.Start(t)
	s := newSite(t, pgtest.Pool(t), queuetest.ESDBLog(t, server))
	cutDatabase := func() {
		// The statement may itself be given a connection that the last one cut.
		logtest.Eventually(t, "the connections are cut", func() bool {
			_, err := s.pool.Exec(t.Context(), "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
			return err == nil
		})
	}
	q := s.history.Queue(tenant, "main")
	q.Work(100)
	server.Inject(esdbtest.CutRead)
	r, g := s.halfBuilt()
	cutDatabase()
	g.open()
	for _, cut := range []esdbtest.Fault{esdbtest.CutSubscription, esdbtest.EndSubscription} {
		r.settle()
		server.Inject(cut)
		cutDatabase()
		if _, err := r.itemsOf(q.Key); err != nil {
			wantFault(t, err, fault.Unavailable, "the database cannot be reached")
		}
		for server.Struck(cut) == 0 {
			q.Work(1)
		}
	}
	r.settle().stop()
	s.pool.Reset()
	s.wantRowsOfAReplay()
}

func TestCheckLogRefusesReadModelsThatAreNotOfThisLog(t *testing.T) {
	t.Parallel()
	server := esdbtest.Start(t)
	s := newSite(t, pgtest.Pool(t), queuetest.ESDBLog(t, server))
	q := s.history.Queue(tenant, "main")
	restore := server.Backup()
	q.Work(20)
	s.start().settle().stop()
	must(t, New(s.options()).CheckLog(t.Context()))
	restore()
	wantFault(t, New(s.options()).CheckLog(t.Context()), fault.FailedPrecondition, "is ahead of this one")

	// Two Postgres logs have the same positions, so only the events' ids tell them apart.
	ours, theirs := newPostgresSite(t), newPostgresSite(t)
	ours.history.Queue(tenant, "main")
	queuetest.New(t, 2, queuetest.Into(t, theirs.log)).Queue(tenant, "main")
	ours.start().settle().stop()
	ours.log = theirs.log
	wantFault(t, New(ours.options()).CheckLog(t.Context()), fault.FailedPrecondition, "belongs to another event log")
	must(t, Discard(t.Context(), ours.pool))
	must(t, New(ours.options()).CheckLog(t.Context()))
}

// wantStopped wants the cause kept, and out of the message, which every tenant is shown.
func wantStopped(t *testing.T, err error, cause string) {
	t.Helper()
	wantFault(t, err, fault.Unavailable, "has stopped")
	if strings.Contains(err.Error(), cause) || !strings.Contains(errors.Unwrap(err).Error(), cause) {
		t.Errorf("got %v because %v, want %q as the cause alone", err, errors.Unwrap(err), cause)
	}
}
