package logtest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/eventstore"
)

// Follower runs Follow until its test ends, and stops it at a batch that is empty, out of order or split.
type Follower struct {
	scope string
	grown chan struct{}
	// err is set before ended is closed.
	err   error
	ended chan struct{}

	mutex    sync.Mutex
	last     eventstore.Position
	received []eventstore.Recorded
}

// Follow starts a follower that keeps the events whose stream name starts with scope.
func Follow(t testing.TB, log eventstore.Log, after eventstore.Position, scope string) *Follower {
	t.Helper()
	f := &Follower{scope: scope, last: after, grown: make(chan struct{}, 1), ended: make(chan struct{})}
	ctx := t.Context()
	var running conc.WaitGroup
	running.Go(func() {
		defer close(f.ended)
		f.err = log.Follow(ctx, after, f.receive)
	})
	t.Cleanup(func() {
		running.Wait()
		if !errors.Is(f.err, context.Canceled) {
			t.Errorf("Follow returned %v, want its context's error", f.err)
		}
	})
	return f
}

func (f *Follower) receive(batch []eventstore.Recorded) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(batch) == 0 {
		return errors.New("a batch is empty")
	}
	if last := batch[len(batch)-1]; last.LeavesAppendOpen() {
		return fmt.Errorf("a batch splits an append after %s", describe(last))
	}
	for i, event := range batch {
		if event.Position.Compare(f.last) <= 0 {
			return fmt.Errorf("%s came after position %s", describe(event), f.last)
		}
		if i > 0 && batch[i-1].LeavesAppendOpen() && batch[i-1].Stream != event.Stream {
			return fmt.Errorf("%s came in the middle of another stream's append", describe(event))
		}
		f.last = event.Position
	}
	f.received = append(f.received, Within(f.scope, batch)...)
	select {
	case f.grown <- struct{}{}:
	default:
	}
	return nil
}

// Await returns everything received, once that is at least count events.
func (f *Follower) Await(t testing.TB, count int) []eventstore.Recorded {
	t.Helper()
	for timeout := time.After(Patience); ; {
		f.mutex.Lock()
		received := f.received
		f.mutex.Unlock()
		if len(received) >= count {
			return received
		}
		select {
		case <-f.grown:
		case <-f.ended:
			t.Fatalf("Follow returned after %d of %d events: %v", len(received), count, f.err)
		case <-timeout:
			t.Fatalf("Follow gave %d of %d events", len(received), count)
		}
	}
}
