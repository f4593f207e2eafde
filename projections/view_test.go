package projections

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
	"github.com/interlock-mq/interlock/eventstore/logtest"
)

// answers is what the queries say of a queue.
func (r running) answers(q *Queue) map[string]any {
	ctx, view, answers := r.site.t.Context(), q.View, map[string]any{"summary": q.Summary}
	note := func(name string) func(any, error) {
		return func(value any, err error) { must(r.site.t, err); answers[name] = value }
	}
	listed, err := r.Items(ctx, view, ItemFilter{}, everything)
	note("items")(listed, err)
	var numbers []int
	for _, row := range listed.Rows {
		numbers = append(numbers, row.Number)
	}
	attempts, err := r.Candidates(ctx, view, CandidateFilter{}, everything)
	note("candidates")(attempts, err)
	var ids []queue.CandidateID
	for _, row := range attempts.Rows {
		ids = append(ids, row.Value.ID)
	}
	note("the latest live items")(r.Items(ctx, view, ItemFilter{Closed: new(false)}, Page{Size: 1, NewestFirst: true}))
	note("the item of a change")(r.FindItem(ctx, view, "base"))
	note("timelines")(r.Timelines(ctx, view, numbers))
	note("evidence")(r.Evidence(ctx, view, ids))
	note("submissions")(r.Submissions(ctx, view, everything))
	note("incidents")(r.Incidents(ctx, view, nil, everything))
	note("bypasses")(r.Bypasses(ctx, view, everything))
	note("validations")(r.Validations(ctx, view, nil, everything))
	note("breakages")(r.Breakages(ctx, view, everything))
	note("enablement")(r.EnablementHistory(ctx, view, everything))
	state, position, err := r.State(ctx, view)
	note("state")([]any{state, position}, err)
	return answers
}

type moment struct {
	position Position
	at       time.Time
	answers  map[string]any
}

func TestThePastIsWhatTheQueriesAnsweredThen(t *testing.T) {
	s := onPostgres(t)
	r, ctx := s.start().settle(), t.Context()
	s.history.Queue("other", "main").Work(20)
	q := s.history.Queue(tenant, "main")
	created := q.Now
	var moments []moment
	note := func() {
		r.follow()
		present, err := r.Queue(ctx, View{Key: q.Key})
		must(t, err)
		moments = append(moments, moment{s.head(), q.Now, r.answers(present)})
		if len(moments) == 30 {
			version, _, err := r.states.loader.Load(ctx, q.Key.Stream(), aggregate.Latest)
			must(t, err)
			must(t, r.states.loader.Save(ctx, q.Key.Stream(), version, q.Now))
		}
	}
	note()
	store := q.Store
	q.Store = func(next eventstore.Append) { store(next); note() }
	q.Tour()

	want := func(then moment, position *Position, at *time.Time) {
		past, err := r.QueueAt(ctx, q.Key, position, at)
		must(t, err)
		wantSame(t, fmt.Sprintf("the queue at %v or %v", position, at), r.answers(past), then.answers)
	}
	passed := 0
	for _, stored := range logtest.Collect(t, s.log.ReadStream(ctx, q.Key.Stream(), eventstore.NoStream)) {
		if stored.Position == moments[passed].position {
			want(moments[passed], nil, &moments[passed].at)
			passed++
		}
		want(moments[passed-1], &stored.Position, nil)
	}
	want(moments[40], nil, new(moments[41].at.Add(-time.Microsecond)))
	want(moments[10], &moments[40].position, &moments[10].at)
	if past, err := r.QueueAt(ctx, q.Key, nil, new(created.Add(-time.Microsecond))); past != nil || err != nil {
		t.Errorf("before its creation the queue was %v: %v", past, err)
	}
}

func TestTenantsWithOneQueueNameStayApart(t *testing.T) {
	s := onPostgres(t)
	ours, theirs := s.history.Queue(tenant, "main"), s.history.Queue("other", "main")
	ours.Add("ours")
	secret := theirs.Add("theirs")
	theirs.Build()
	r := s.start().settle()
	r.wantItems(ours)
	item, err := r.FindItem(t.Context(), View{Key: ours.Key}, string(secret.ID))
	must(t, err)
	candidate, err := r.FindCandidate(t.Context(), asAdmin.Caller, "", string(theirs.Candidate().ID))
	if item != nil || candidate.Value != nil || err != nil {
		t.Errorf("another tenant's %v and %v were found: %v", item, candidate.Value, err)
	}
	_, err = r.Queue(t.Context(), View{Key: queue.Key{Tenant: "third\x00\xff", Name: "main"}})
	wantFault(t, err, fault.NotFound, "main")
}

func TestALandedCommitFindsTheCandidateThatLandedIt(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	q.Add("landed")
	q.Land()
	// Two failures in a row have that commit tested again, as the bare target.
	for _, branch := range []string{"one", "two"} {
		q.Add(branch)
		q.Fail()
	}
	if q.State.AlarmCount != 1 {
		t.Fatal("the target was not tested")
	}
	found, err := s.start().settle().FindCandidate(t.Context(), asAdmin.Caller, "main", string(q.State.Head))
	must(t, err)
	wantSame(t, "the candidate's state", found.Value.State, queue.CandidateLanded)
}

func TestPlansMadeForEmptyTablesDoNotOutlastThem(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	item := q.Add("first")
	q.Build()
	candidate := q.Candidate().ID
	r := s.start().settle()
	for _, p := range all {
		s.exec("ALTER TABLE " + p.frame().qualified(live) + " SET (autovacuum_enabled = false)")
	}
	// One connection both keeps the plans and counts the rows that they read.
	config := s.pool.Config()
	config.MaxConns = 1
	lone, err := pgxpool.NewWithConfig(t.Context(), config)
	must(t, err)
	defer lone.Close()
	alone := newSite(t, lone, s.log)
	reader := New(alone.options()).Reader(nil)
	reader.board = r.board
	ask := func() {
		ctx, view := t.Context(), View{Key: q.Key}
		check := func(_ any, err error) { must(t, err) }
		check(reader.ItemsByID(ctx, view, []queue.ItemID{item.ID}))
		check(reader.FindItem(ctx, view, string(item.ID)))
		check(reader.Items(ctx, view, ItemFilter{}, Page{Size: 1, NewestFirst: true}))
		check(reader.Timelines(ctx, view, []int{1}))
		check(reader.CandidatesByID(ctx, view, []queue.CandidateID{candidate}))
		check(reader.Evidence(ctx, view, []queue.CandidateID{candidate}))
	}
	for range 10 {
		ask()
	}
	q.Bypass()
	q.Work(5000)
	r.settle()
	// The writer analyzes between two batches.
	q.Work(1)
	r.settle().stop()
	s.pool.Reset()
	logtest.Eventually(t, "the projector's connections have reported and gone", func() bool {
		return len(alone.column("SELECT query FROM pg_stat_activity WHERE datname = current_database() AND query NOT LIKE 'LISTEN%'")) == 1
	})

	// An event changes a few rows, and an upsert should look at no others.
	written := alone.rowsRead()
	ask()
	if read := alone.rowsRead() - written; read > 50 || written > 5*q.Events {
		t.Errorf("among %d items, the writer read %d rows and six lookups read %d", q.State.ItemCount, written, read)
	}
}

func (s *site) rowsRead() int {
	s.exec("SELECT pg_stat_force_next_flush()")
	sum := s.column("SELECT sum(seq_tup_read + idx_tup_fetch)::text FROM pg_stat_user_tables WHERE schemaname = 'read_models'")
	read, err := strconv.Atoi(sum[0])
	must(s.t, err)
	return read
}
