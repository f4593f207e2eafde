package reactors

import (
	"testing"
	"time"
)

func TestThePollsOfQueuesDoNotPutOffALookThatARequestWaitsFor(t *testing.T) {
	now := time.Now()
	l := newLookout(&watcher{Options: Options{PollInterval: time.Second}})
	l.wanted, l.waiting = true, []chan<- struct{}{make(chan struct{})}
	l.listedAt, l.lookedAt = now.Add(-time.Minute), now
	if due := l.dueAt(); due.After(now) {
		t.Errorf("just after a queue's poll, the look is due in %s, want at once", due.Sub(now))
	}
	if l.listedAt = now; !l.dueAt().Equal(now.Add(time.Second)) {
		t.Errorf("just after a look of its own, the next is due in %s, want 1s", l.dueAt().Sub(now))
	}
}
