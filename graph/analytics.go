package graph

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func (r queueResolver) Analytics(ctx context.Context, q *model.Queue, since, until *time.Time, bucketSeconds *int) (*projections.Analytics, error) {
	period := projections.Period{Since: since, Until: until}
	if bucketSeconds != nil {
		period.Bucket = new(time.Duration(*bucketSeconds) * time.Second)
	}
	return r.Reader.Analytics(ctx, q.View, period)
}

func (r queueResolver) RecentMedianWaitSeconds(ctx context.Context, q *model.Queue) (*float64, error) {
	return r.Reader.RecentMedianWait(ctx, q.View)
}
