package logtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/eventstore"
)

func followGivesHistoryThenNews(t *testing.T, log eventstore.Log) {
	stream := NewStream(log, NewScope(), "a")
	after := stream.Append(t, 2)
	stream.Append(t, 3)
	follower := Follow(t, log, after, stream.Name)
	WantEvents(t, follower.Await(t, 3), stream.Appended()[2:])
	for range 3 {
		stream.Append(t, 2)
		WantEvents(t, follower.Await(t, len(stream.Appended())-2), stream.Appended()[2:])
	}
}

func followKeepsLargeAppendsWhole(t *testing.T, log eventstore.Log) {
	stream, head := NewStream(log, NewScope(), "a"), Head(t, log)
	live := Follow(t, log, head, stream.Name)
	fillPages(t, stream)
	for _, follower := range []*Follower{live, Follow(t, log, head, stream.Name)} {
		WantEvents(t, follower.Await(t, len(stream.Appended())), stream.Appended())
	}
}

func followPassesUnsealedEvents(t *testing.T, log eventstore.Log) {
	stream, events := NewScope()+"a", Unsealed(2)
	follower := Follow(t, log, Head(t, log), stream)
	mustAppend(t, log, stream, eventstore.NoStream, events)
	WantEvents(t, follower.Await(t, 2), recordedAs(stream, eventstore.NoStream, events))
}

func followReturnsHandlerError(t *testing.T, log eventstore.Log) {
	head := Head(t, log)
	NewStream(log, NewScope(), "a").Append(t, 1)
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	// Even one that looks like the log's own outage.
	refusal, calls := fmt.Errorf("the handler failed: %w", eventstore.ErrUnavailable), 0
	err := log.Follow(ctx, head, func([]eventstore.Recorded) error {
		calls++
		return refusal
	})
	if !errors.Is(err, refusal) || calls != 1 {
		t.Fatalf("Follow returned %v after %d calls, want the handler's error after one", err, calls)
	}
}

func followKeepsUpWithWriters(t *testing.T, log eventstore.Log) {
	Churn(t, []eventstore.Log{log}, func() {})
}

// Churn has several writers append through logs, which must all reach the same store, for as long as disturb runs
// and a little longer. It then checks that the store, and a follower of each log, got every event once and in order.
func Churn(t *testing.T, logs []eventstore.Log, disturb func()) {
	t.Helper()
	scope, head := NewScope(), Head(t, logs[0])
	var followers []*Follower
	for _, log := range logs {
		followers = append(followers, Follow(t, log, head, scope))
	}
	disturbed, calm := context.WithCancel(t.Context())
	defer calm()
	streams, writers := make([]*Stream, 6), pool.New().WithContext(t.Context())
	for i := range streams {
		streams[i] = NewStream(logs[i%len(logs)], scope, strconv.Itoa(i))
		writers.Go(func(ctx context.Context) error { return keepAppending(ctx, streams[i], uint64(i), disturbed.Done()) })
	}
	followers[0].Await(t, 1)
	disturb()
	calm()
	followers = append(followers, Follow(t, logs[0], head, scope)) // One that catches up while writing goes on.
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}

	stored := Within(scope, Collect(t, logs[0].ReadAll(t.Context(), head)))
	for _, stream := range streams {
		WantEvents(t, Within(stream.Name, stored), stream.Appended())
	}
	for _, follower := range followers {
		WantEvents(t, follower.Await(t, len(stored)), stored)
	}
}

func keepAppending(ctx context.Context, stream *Stream, seed uint64, calm <-chan struct{}) error {
	random := rand.New(rand.NewPCG(seed, 0))
	for remaining := 25; remaining > 0; {
		if _, err := stream.TryAppend(ctx, 1+random.IntN(5)); err != nil {
			return err
		}
		select {
		case <-calm:
			remaining--
		default:
		}
	}
	return nil
}
