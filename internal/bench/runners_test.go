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
	// statisticsLag is how long Postgres may take to count a transaction.
	statisticsLag = 12 * time.Second
)

type claimed struct {
	by  remote.Source
	job work.Job
	at  time.Time
}

// farm is runners that poll a real server over HTTP.
type farm struct {
	*site
	api     *client.Client
	server  *remote.Server
	size    int
	polling conc.WaitGroup
	claims  chan claimed
}

func newFarm(b *testing.B) *farm {
	f := &farm{site: newSite(b), claims: make(chan claimed)}
	served := f.serve(b)
	f.server = &remote.Server{URL: served.url, Token: served.token}
	var err error
	f.api, err = client.New(served.url, served.token)
	must(b, err)
	b.Cleanup(f.polling.Wait)
	return f
}

// grow returns once the server lists them all. Runners that are unlike each have a label of their own.
func (f *farm) grow(b *testing.B, size int, unlike bool) {
	for ; f.size < size; f.size++ {
		profile := work.Profile{Name: fmt.Sprint("runner-", f.size), Slots: 1}
		if unlike {
			profile.Labels = []string{profile.Name}
		}
		f.poll(b.Context(), remote.Source{Server: f.server, Profile: profile})
	}
	for range time.Tick(10 * time.Millisecond) {
		listed, err := f.api.Runners(b.Context())
		if must(b, err); len(listed) == size {
			return
		}
	}
}

func (f *farm) poll(ctx context.Context, source remote.Source) {
	f.polling.Go(func() {
		if job, err := source.Claim(ctx, uuid.NewString()); err == nil {
			select {
			case f.claims <- claimed{source, job, time.Now()}:
			case <-ctx.Done():
			}
		}
	})
}

func BenchmarkIdleRunners(b *testing.B) {
	b.Run("polling", countIdleTransactions)
	b.Run("claiming/alike", func(b *testing.B) { timeClaims(b, false) })
	b.Run("claiming/unlike", func(b *testing.B) { timeClaims(b, true) })
}

func countIdleTransactions(b *testing.B) {
	f := newFarm(b)
	for _, runners := range []int{2, 200} {
		f.grow(b, runners, true)
		<-time.After(statisticsLag)
		before := f.transactions(b)
		<-time.After(idleWatch)
		b.ReportMetric(float64(f.transactions(b)-before), fmt.Sprintf("idle-transactions/%d-runners", runners))
	}
	b.ReportMetric(0, "ns/op")
}

// timeClaims has each runner hand its check back, which makes the request that the next one claims. That is one append,
// so the rest of the time is the claim's.
func timeClaims(b *testing.B, unlike bool) {
	f := newFarm(b)
	f.grow(b, 200, unlike)
	floor := appendTimer(b)
	queueOneChange(b, f.api)
	var waits, appends []time.Duration
	for held := <-f.claims; len(waits) < claimsTimed; {
		appends = append(appends, floor())
		began := time.Now()
		must(b, held.by.Release(b.Context(), held.job.Claim))
		next := <-f.claims
		waits = append(waits, next.at.Sub(began))
		f.poll(b.Context(), held.by)
		held = next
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
