package bench

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	app = "app"
	// outsideCheck is a policy's line for a check that the benchmark reports.
	outsideCheck = "checks: [{name: ci, external: true}]"
	// silenceLimit ends a benchmark whose queue has stopped.
	silenceLimit = 2 * time.Minute
)

// overheard is an event, with the time at which a subscriber had it.
type overheard struct {
	client.Event
	at time.Time
}

// watcher follows one queue over the API, as its CI would.
type watcher struct {
	b       *testing.B
	api     *client.Client
	events  chan overheard
	commits map[int]repo.CommitID
}

func (in *installation) createAndWatch(b *testing.B, input client.CreateQueueInput, policy string, on ...string) *watcher {
	input.Name, input.Policy.File = app, &policy
	_, err := in.api.CreateQueue(b.Context(), input)
	must(b, err)
	w := &watcher{b: b, api: in.api, events: make(chan overheard, 10_000), commits: map[int]repo.CommitID{}}
	ctx, stop := context.WithCancel(context.Background())
	var listening conc.WaitGroup
	listening.Go(func() {
		filter := client.EventFilter{Queue: app, On: append(on, "candidate.built"), After: client.LogStart}
		for event, err := range in.api.Events(ctx, filter, client.Reconnection{}) {
			if err == nil {
				w.events <- overheard{event, time.Now()}
			}
		}
	})
	b.Cleanup(func() {
		stop()
		listening.Wait()
	})
	return w
}

func (w *watcher) next() (event overheard) {
	select {
	case event = <-w.events:
	case <-time.After(silenceLimit):
		w.b.Fatalf("the queue has done nothing for %s", silenceLimit)
	}
	if event.Event.Event == "candidate.built" {
		var built queue.CandidateBuilt
		must(w.b, json.Unmarshal(event.Payload, &built))
		w.commits[built.Attempt] = built.Commit
	}
	return event
}

func (w *watcher) await(name string) overheard {
	for {
		if event := w.next(); event.Event.Event == name {
			return event
		}
	}
}

func (w *watcher) enqueue(changes ...string) {
	_, err := w.api.Enqueue(w.b.Context(), client.EnqueueInput{Queue: app, Changes: changes})
	if err != nil {
		w.b.Error(err)
	}
}

// passing returns the report that a published candidate has passed. It may come too late for one that has ended.
func (w *watcher) passing(event overheard) (send func()) {
	var published queue.CandidatePublished
	must(w.b, json.Unmarshal(event.Payload, &published))
	input := client.ReportCheckInput{Queue: app, Commit: string(w.commits[published.Attempt]), Check: "ci", Status: client.ReportedStatusPassed, Ref: &published.Branch}
	return func() {
		if _, err := w.api.ReportCheck(context.Background(), input); err != nil && client.CodeOf(err) != client.CodeFailedPrecondition {
			w.b.Error(err)
		}
	}
}
