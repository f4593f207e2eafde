package projections

import (
	"cmp"
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
)

// Bounds on analytics.
const (
	day           = 24 * time.Hour
	defaultPeriod = 7 * day
	maxPeriod     = 366 * day
	minBucket     = time.Minute
	maxBuckets    = 1000
	// recentLandings is how many changes the recent median wait is taken from.
	recentLandings = 50
)

// Period asks for analytics from Since on, and before Until. What is nil takes its default.
type Period struct {
	Since, Until *time.Time
	Bucket       *time.Duration
}

// resolve fills in the defaults, given the present time.
func (p Period) resolve(now time.Time) (since, until time.Time, bucket time.Duration, err error) {
	until = *cmp.Or(p.Until, &now)
	since = *cmp.Or(p.Since, new(until.Add(-defaultPeriod)))
	length := until.Sub(since)
	switch bucket = *cmp.Or(p.Bucket, new(suitableBucket(length))); {
	case length <= 0 && p.Until == nil:
		err = fault.New(fault.InvalidArgument, "the period begins in the future")
	case length <= 0:
		err = fault.New(fault.InvalidArgument, "the period ends before it begins")
	case length > maxPeriod:
		err = fault.New(fault.InvalidArgument, "the period is longer than %d days", maxPeriod/day).Try("ask for one year at a time")
	case bucket < minBucket || bucket > maxPeriod:
		err = fault.New(fault.InvalidArgument, "a bucket must be from 1 minute to %d days long", maxPeriod/day)
	case (length-1)/bucket >= maxBuckets:
		err = fault.New(fault.InvalidArgument, "the period has %d buckets, and the limit is %d", (length-1)/bucket+1, maxBuckets).
			Try("ask for longer buckets, or a shorter period")
	}
	return since, until, bucket, err
}

func suitableBucket(period time.Duration) time.Duration {
	switch {
	case period <= 3*day:
		return time.Hour
	case period <= 100*day:
		return day
	}
	return 7 * day
}

// Analytics counts what a queue did in a period.
func (r Reader) Analytics(ctx context.Context, view View, period Period) (*Analytics, error) {
	now := time.Now().UTC()
	if view.moment != nil {
		now = view.moment.State.LastEventAt.Add(time.Microsecond)
	}
	since, until, bucket, err := period.resolve(now)
	if err == nil {
		err = r.require(ctx, activity.name, view)
	}
	if err != nil {
		return nil, err
	}
	// An hour's row only grows, so its past is the start of its present.
	q := newQuery(View{Key: view.Key}).where("number BETWEEN ? AND ?", hourOf(since), hourOf(until))
	hours, err := read[[]occurrence](ctx, r, activity, q, "body", "ORDER BY number")
	if err != nil {
		return nil, err
	}
	counted := newCounter(since, until, bucket)
	for _, hour := range hours {
		for _, occurred := range hour.Value {
			if view.moment == nil || occurred.Revision <= int(view.moment.Tip.Revision) {
				counted.add(occurred)
			}
		}
	}
	return counted.analytics(), nil
}

// RecentMedianWait is the median wait, in seconds, of the newest items that have landed. It is nil when none has.
func (r Reader) RecentMedianWait(ctx context.Context, view View) (*float64, error) {
	q := newQuery(view).where("state = ?", string(queue.ItemCompleted))
	landed, err := read[queue.Item](ctx, r, items, q, "body", "ORDER BY number DESC LIMIT "+q.parameter(recentLandings))
	waits := make([]int64, len(landed))
	for i, row := range landed {
		waits[i] = max(row.Value.UpdatedAt.Sub(row.Value.AdmittedAt), 0).Milliseconds()
	}
	return percentileSeconds(waits, 0.5), err
}
