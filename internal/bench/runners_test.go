package bench

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/runner/remote"
)

const (
	claimsTimed = 41
	// idleWatch is long enough for every poll to be renewed.
	idleWatch = work.MaxWait + 10*time.Second
)

type claimed struct {
	by  remote.Source
	job work.Job
	at  time.Time
}

// BenchmarkIdleRunners polls a real server over HTTP. A runner that hands its check back makes the request that the
// next one claims.
func BenchmarkIdleRunners(b *testing.B) {
	s := newSite(b)
	ctx, stop := context.WithCancel(b.Context())
	var background conc.WaitGroup
	defer background.Wait()
	defer stop()
	served := s.serve(b)
	address := remote.Server{URL: served.url, Token: served.token}
	api, err := client.New(address.URL, address.Token)
	must(b, err)
	claims, polling := make(chan claimed), 0
	poll := func(source remote.Source) {
		if job, err := source.Claim(ctx, uuid.NewString()); err == nil {
			select {
			case claims <- claimed{source, job, time.Now()}:
			case <-ctx.Done():
			}
		}
	}
	for _, runners := range []int{2, 200} {
		for ; polling < runners; polling++ {
			source := remote.Source{Server: address, Profile: work.Profile{Name: fmt.Sprint("runner-", polling), Slots: 1}}
			background.Go(func() { poll(source) })
		}
		before := s.transactions(b)
		<-time.After(idleWatch)
		b.ReportMetric(float64(s.transactions(b)-before), fmt.Sprintf("idle-transactions/%d-runners", runners))
	}

	queueOneChange(b, api)
	floor := appendTimer(b)
	var waits, appends []time.Duration
	for held := <-claims; len(waits) < claimsTimed; {
		appends = append(appends, floor())
		began := time.Now()
		must(b, held.by.Release(ctx, held.job.Claim))
		held = <-claims
		waits = append(waits, held.at.Sub(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(waits), "request-and-claim-ms")
	b.ReportMetric(median(appends), "append-ms")
	b.ReportMetric((median(waits)-median(appends))/median(appends), "claim-x-append")
}

// appendTimer times appends of one event to a log of the same kind, which nothing reads.
func appendTimer(b *testing.B) func() time.Duration {
	var took time.Duration
	store := queuetest.Into(b, newSite(b).log)
	history := queuetest.New(b, 1, func(next eventstore.Append) {
		began := time.Now()
		store(next)
		took = time.Since(began)
	}).Queue(access.DefaultTenant, "floor")
	return func() time.Duration {
		history.Add(uuid.NewString())
		return took
	}
}

func queueOneChange(b *testing.B, api *client.Client) {
	repository := gittest.NewRemote(b)
	repository.Branch("change", "main", gittest.Files{"change.txt": "change"})
	file := "mode: serial\nretries: {infrastructure: 10}\nchecks: [{name: test, command: 'true'}]"
	_, err := api.CreateQueue(b.Context(), client.CreateQueueInput{Name: "app", Repo: repository.Path, Target: "main", Policy: client.PolicyInput{File: &file}})
	must(b, err)
	_, err = api.Enqueue(b.Context(), client.EnqueueInput{Queue: "app", Changes: []string{"change"}})
	must(b, err)
}

func (s *site) transactions(b *testing.B) (count int) {
	must(b, s.pool.QueryRow(b.Context(), "SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()").Scan(&count))
	return count
}
