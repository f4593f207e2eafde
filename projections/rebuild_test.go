package projections

import (
	"errors"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/logtest"
)

func TestReplayGivesTheRowsThatFollowingDid(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *site) {
		r := s.start().settle()
		busy := s.history.Queue("other", "main")
		busy.Work(60)
		s.history.Queue(tenant, "main").Tour()
		busy.Work(60)
		s.history.TourPipelines(tenant)
		s.history.Queue(tenant, "proposed").TourProposals()
		r.settle().stop()
		followed := s.rows()
		for name, rows := range followed {
			if len(rows) == 0 {
				t.Errorf("the history leaves %s empty, and so untested", name)
			}
		}

		must(t, Discard(t.Context(), s.pool))
		s.start().settle()
		wantSame(t, "the rows", s.rows(), followed)
	})
}

func TestReadModelsDroppedUnderARunningProjectorComeBack(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *site) {
		q := s.history.Queue(tenant, "main")
		q.Work(60)
		r := s.start().settle()
		for _, drop := range []func(){
			func() { s.exec("DROP TABLE read_models.item_status") },
			func() { s.exec("DROP SCHEMA read_models CASCADE") },
			func() { must(t, Discard(t.Context(), s.pool)) },
		} {
			before := s.rows()
			drop()
			_, err := r.itemsOf(q.Key)
			wantFault(t, err, fault.Unavailable, "item_status is being built")
			logtest.Eventually(t, "a query has brought the table back", func() bool { _, err := r.itemsOf(q.Key); return err == nil })
			wantSame(t, "the rows", s.rows(), before)

			r.settle()
			drop()
			q.Work(1)
			r.settle()
		}
		s.wantRowsOfAReplay()
	})
}

func TestReplayOfOneProjectionLeavesTheOthersAlone(t *testing.T) {
	s := onPostgres(t)
	s.history.Queue(tenant, "main").Work(60)
	r := s.start().settle()
	want := s.rows()
	s.exec("DELETE FROM read_models.item_status; DELETE FROM read_models.candidates")
	want["candidates"] = []string{}

	begun := r.replay("item_status")
	if i := slices.IndexFunc(begun, func(s Status) bool { return s.Rebuild != nil }); i < 0 || begun[i].Name != "item_status" || begun[i].Rebuild.Events != 0 {
		t.Errorf("got %+v, want item_status at the start of its rebuild", begun)
	}
	r.settle()
	wantSame(t, "the rows", s.rows(), want)
	_, err := r.Replay(t.Context(), []string{"items"})
	wantFault(t, err, fault.NotFound, `no projection "items"`)
}

// halfBuilt has a projector replay a history, and holds the rebuild part of the way through.
func (s *site) halfBuilt() (running, gate) {
	s.start().settle().stop()
	events := s.stored()
	g := s.gate(events[len(events)/2].Position)
	r := s.start(g.install).settle()
	r.replay()
	r.awaitAll("the rebuild shows progress", func(status Status) bool {
		return status.Rebuild != nil && status.Rebuild.Events > 0 && status.Rebuild.Total == int64(len(events))
	})
	return r, g
}

func TestQueriesAndEventsGoOnDuringARebuild(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *site) {
		q := s.history.Queue(tenant, "main")
		q.Work(100)
		r, g := s.halfBuilt()
		s.recordCheckpoints()
		work := func() {
			q.Work(1)
			r.follow()
			r.wantItems(q)
		}
		work()
		r.replay()
		if r.status("item_status").Rebuild.Events == 0 {
			t.Error("a second replay threw away the first one's work")
		}

		g.open()
		for r.status("item_status").Rebuild != nil {
			work()
		}
		r.settle()
		if moves := s.column("SELECT position FROM moves WHERE projection = 'item_status' AND stage = 'read_models' ORDER BY n"); !slices.IsSorted(moves) {
			t.Errorf("the live table went backwards: %v", moves)
		}
		s.wantRowsOfAReplay()
	})
}

// recordCheckpoints keeps every committed move of a checkpoint in the table moves.
func (s *site) recordCheckpoints() {
	s.exec(`
		CREATE TABLE moves (n serial, projection text, stage text, position text);
		CREATE FUNCTION record_move() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO moves (projection, stage, position) VALUES (NEW.projection, NEW.stage, NEW.position);
			RETURN NULL;
		END $$;
		CREATE TRIGGER moved AFTER UPDATE ON projection_checkpoints FOR EACH ROW EXECUTE FUNCTION record_move()`)
}

func TestSwitchRefusesATableThatAnotherProjectorHasOvertakenOrEmptied(t *testing.T) {
	s := onPostgres(t)
	s.history.Queue(tenant, "main").Work(20)
	s.start().settle().stop()
	before := s.rows()
	must(t, stageTables(t.Context(), s.pool, []projection{items}))
	for _, reached := range []Position{eventstore.Start, s.head()} {
		err := switchTables(t.Context(), s.pool, []projection{items}, map[string]mark{items.name: {position: reached}})
		if !errors.Is(err, errCheckpointMoved) {
			t.Errorf("switching at %s gave %v", reached, err)
		}
	}
	wantSame(t, "the rows", s.rows(), before)
}

func TestKilledRebuildResumesFromItsCheckpoint(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *site) {
		s.history.Queue(tenant, "main").Work(100)
		r, _ := s.halfBuilt()
		r.stop()

		g := s.gate(s.head())
		s.start(g.install).settle()
		if <-g.starts == eventstore.Start {
			t.Error("the rebuild began again")
		}
		s.wantRowsOfAReplay()
	})
}

// release stands in for a later release, whose table of items differs.
func release(change func(*table[*queue.Item])) func(*Projector) {
	next := *items
	change(&next)
	return func(p *Projector) {
		p.projections = slices.Clone(all)
		p.projections[slices.Index(all, projection(items))] = &next
	}
}

func TestNewVersionIsRebuiltWhileTheOldTableAnswers(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	q.Work(40)
	s.start().settle().stop()

	g := s.gate(eventstore.Start)
	r := s.start(g.install, release(func(next *table[*queue.Item]) {
		next.version++
		next.body = func(*queue.Item) ([]byte, error) { return []byte(`{"id":"new"}`), nil }
	}))
	q.Work(1)
	r.follow()
	r.wantItems(q)
	if r.status("item_status").Rebuild == nil || r.status("candidates").Rebuild != nil {
		t.Fatal("item_status, and only it, should be in a rebuild")
	}
	g.open()
	r.settle()
	wantSame(t, "the ids", s.column("SELECT DISTINCT body->>'id' FROM read_models.item_status"), []string{"new"})
}

func TestNewShapeIsUnavailableUntilItIsRebuilt(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	q.Work(40)
	s.start().settle().stop()

	g := s.gate(eventstore.Start)
	r := s.start(g.install, release(func(next *table[*queue.Item]) {
		next.columns = append(slices.Clip(next.columns), "title")
		next.search = func(item *queue.Item) []string { return append(items.search(item), item.Change.Title) }
	}))
	<-g.starts
	_, err := r.itemsOf(q.Key)
	wantFault(t, err, fault.Unavailable, "item_status is being built")
	wantFault(t, r.Ready(eventstore.Start), fault.Unavailable, "item_status is being built")
	_, err = r.Queue(t.Context(), View{Key: q.Key})
	must(t, err)

	g.open()
	r.settle().wantItems(q)
}
