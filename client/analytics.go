package client

import (
	"cmp"
	"context"
	"time"
)

// AnalyticsFilter chooses a period and its buckets. The zero value is the last 7 days, a day to a bucket.
type AnalyticsFilter struct {
	// Period ends now unless it has an Until, and is 7 days long unless it has a Since.
	Period
	// Bucket is cut to whole seconds. When it is zero the server picks one to suit the period.
	Bucket time.Duration
}

// Analytics counts what a queue did in a period.
func (c *Client) Analytics(ctx context.Context, queue string, filter AnalyticsFilter) (Analytics, error) {
	var bucketSeconds *int
	if filter.Bucket != 0 {
		bucketSeconds = new(int(filter.Bucket / time.Second))
	}
	data, err := getAnalytics(ctx, c.patient(), queue, nullIfZero(filter.Since), nullIfZero(filter.Until), bucketSeconds)
	if err != nil || data.Queue == nil {
		return Analytics{}, cmp.Or(err, noQueue(queue))
	}
	return data.Queue.Analytics, nil
}
