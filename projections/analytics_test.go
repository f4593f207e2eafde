package projections

import (
	"cmp"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

// Postgres works out the same figures from the other tables, which share no code with the counting.
func TestAnalyticsAgreeWithTheOtherReadModels(t *testing.T) {
	s := onPostgres(t)
	work := func(q *queuetest.Queue, rounds int) {
		for range rounds {
			for range 5 {
				q.Add(string(q.NewCommit()))
			}
			q.Land()
			q.Fail()
			q.Land()
			q.Conflict()
			q.Build()
			q.Bypass()
			q.Land()
		}
	}
	work(s.history.Queue("other", "main"), 2)
	q := s.history.Queue(tenant, "main")
	work(q, 5)
	r := s.start().settle()
	work(q, 15)
	r.follow()
	// Neither end is on the hour, so rows must be cut.
	period := Period{Since: new(q.State.CreatedAt.Add(17 * time.Minute)), Until: new(q.Now.Add(time.Second)), Bucket: new(50 * time.Minute)}
	analytics, err := r.Analytics(t.Context(), View{Key: q.Key}, period)
	must(t, err)
	if f := analytics.Totals; len(analytics.Buckets) < 3 || f.Landed == 0 || f.Ejected == 0 || f.Bypasses == 0 {
		t.Fatalf("the history is too dull: %d buckets, %+v", len(analytics.Buckets), f)
	}
	for _, f := range append(analytics.Buckets, analytics.Totals) {
		from := func(table, at string) string {
			return fmt.Sprintf(" FROM %s WHERE tenant = '%s' AND (%s)::timestamptz >= '%s' AND (%[3]s)::timestamptz < '%[5]s'",
				"read_models."+table, tenant, at, f.Since.Format(time.RFC3339Nano), f.Until.Format(time.RFC3339Nano))
		}
		const wait = "extract(epoch FROM (body->>'updatedAt')::timestamptz - (body->>'admittedAt')::timestamptz)"
		landed := from("item_status", "body->>'updatedAt'") + " AND state = 'COMPLETED'"
		for selected, got := range map[string]float64{
			"count(*)" + landed: float64(f.Landed),
			"percentile_cont(0.5) WITHIN GROUP (ORDER BY " + wait + ")" + landed:                                                                 *cmp.Or(f.MedianWaitSeconds, new(0.0)),
			"percentile_cont(0.95) WITHIN GROUP (ORDER BY " + wait + ")" + landed:                                                                *cmp.Or(f.P95WaitSeconds, new(0.0)),
			"count(*)" + from("candidates", "body->>'finishedAt'"):                                                                               float64(f.Runs),
			"count(*)" + from("submissions", "body->>'resolvedAt'") + " AND state = 'VERIFIED'":                                                  float64(f.Landings),
			"count(*)" + from("bypasses", "body->>'at'"):                                                                                         float64(f.Bypasses),
			"count(*)" + from("item_timelines, json_array_elements(body) e", "e->>'at'") + " AND e->>'event' IN ('item.failed', 'item.blocked')": float64(f.Ejected),
		} {
			var want float64
			must(t, s.pool.QueryRow(t.Context(), "SELECT coalesce((SELECT "+selected+"), 0)::float8").Scan(&want))
			if math.Abs(got-want) > 0.002 {
				t.Errorf("got %v, want %v, for %s", got, want, selected)
			}
		}
	}
	s.wantRowsOfAReplay()
}

func TestAnalyticsOfThePastLeaveOutWhatCameLater(t *testing.T) {
	s := onPostgres(t)
	q := s.history.Queue(tenant, "main")
	r := s.start().settle()
	wait, err := r.RecentMedianWait(t.Context(), View{Key: q.Key})
	if wait != nil || err != nil {
		t.Fatalf("before any landing the median wait is %v: %v", wait, err)
	}
	admitted := q.Add("first").AdmittedAt
	q.Fail()
	q.Decide(queuetest.Developer, "retry_item", queue.Retry{Item: q.State.EjectedSince(admitted)[0].ID, Change: q.State.EjectedSince(admitted)[0].Change})
	q.Land()
	then := q.Now
	q.Add("second")
	q.Land()
	r.follow()

	past, err := r.QueueAt(t.Context(), q.Key, nil, &then)
	must(t, err)
	want := float64(then.Sub(admitted).Milliseconds()) / 1000
	for _, period := range []Period{{}, {Until: new(q.Now.Add(time.Hour))}} {
		analytics, err := r.Analytics(t.Context(), past.View, period)
		must(t, err)
		wantSame(t, "the landed, and their wait", []any{analytics.Totals.Landed, analytics.Totals.MedianWaitSeconds}, []any{1, want})
	}
	wait, err = r.RecentMedianWait(t.Context(), past.View)
	must(t, err)
	wantSame(t, "the recent median wait", wait, want)
}

func TestAPeriodIsFilledInOrRefused(t *testing.T) {
	now := time.Date(2030, time.March, 1, 0, 0, 0, 0, time.UTC)
	ago := func(d time.Duration) *time.Time { return new(now.Add(-d)) }
	for words, period := range map[string]Period{
		"begins in the future":      {Since: &now},
		"ends before it begins":     {Since: ago(day), Until: ago(day)},
		"longer than 366 days":      {Since: new(time.Time{})},
		"from 1 minute to 366 days": {Bucket: new(time.Duration(0))},
		"has 1001 buckets":          {Since: ago(1000*time.Minute + 1), Bucket: new(time.Minute)},
	} {
		_, _, _, err := period.resolve(now)
		wantFault(t, err, fault.InvalidArgument, words)
	}
	for _, c := range []struct {
		period Period
		since  *time.Time
		bucket time.Duration
	}{
		{Period{}, ago(7 * day), day},
		{Period{Until: ago(day)}, ago(8 * day), day},
		{Period{Since: ago(day)}, ago(day), time.Hour},
		{Period{Since: ago(366 * day)}, ago(366 * day), 7 * day},
		{Period{Since: ago(1000 * time.Minute), Bucket: new(time.Minute)}, ago(1000 * time.Minute), time.Minute},
	} {
		since, _, bucket, err := c.period.resolve(now)
		must(t, err)
		wantSame(t, "the start and the bucket", []any{since, bucket}, []any{c.since, c.bucket})
	}
}
