package projections

import (
	"context"
	"errors"
	"iter"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Ancestry is what queries need to know of git.
type Ancestry interface {
	// Tip reads the target's head from the remote.
	Tip(ctx context.Context, remote repo.Remote) (repo.CommitID, error)
	// Links lists head's history, parents first. It may leave out what known contains.
	Links(ctx context.Context, remote repo.Remote, head, known repo.CommitID) ([]repo.Link, error)
	// FirstParents yields head and its first parents, newest first.
	FirstParents(ctx context.Context, remote repo.Remote, head repo.CommitID) iter.Seq2[repo.Commit, error]
}

const (
	// MaxObservationAge is how long after a target was read an answer may still rest on that reading.
	MaxObservationAge = 2 * time.Second
	// fetchSpacing is the least time between two readings of one target, however many ask.
	fetchSpacing = 200 * time.Millisecond
	// fetchPatience is how long a query waits for a reading. The reading goes on, for the next one.
	fetchPatience = 30 * time.Second
	// maxGraphIdleness is how long the graph of a queue that nobody asks about is sure to be kept.
	maxGraphIdleness = time.Hour
)

// lineages keeps the history of each queue's target in memory, since git takes a tenth of a second to say whether
// one commit is another's ancestor in a long one.
type lineages struct {
	git     Ancestry
	mu      sync.Mutex
	tracked map[queue.Key]*trackedLineage
}

type trackedLineage struct {
	// usedAt is guarded by lineages.mu.
	usedAt time.Time

	mu    sync.RWMutex
	graph *history.Graph
	// observed is when the reading behind graph began, and recorded the head that the queue had then.
	observed time.Time
	recorded repo.CommitID

	// history is the enablement history as last read.
	history atomic.Pointer[enablement.History]

	// running is the reading under way, and waiting the one that will follow it.
	readings         sync.Mutex
	running, waiting *reading
	lastBegan        time.Time
}

type reading struct {
	done chan struct{}
	err  error
}

func (l *lineages) of(key queue.Key) *trackedLineage {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tracked[key] == nil {
		// Memory grows only here, so this is when to give some back.
		maps.DeleteFunc(l.tracked, func(_ queue.Key, old *trackedLineage) bool { return time.Since(old.usedAt) > maxGraphIdleness })
		l.tracked[key] = &trackedLineage{graph: &history.Graph{}}
	}
	l.tracked[key].usedAt = time.Now()
	return l.tracked[key]
}

// errUnseen is what a user of a graph wraps to say that a later reading might give it a better answer.
var errUnseen = errors.New("not in the lineage as last read")

// use calls answer with a recent lineage of the queue's target, and when that was observed. If answer wraps
// errUnseen, it is called once more with a lineage that was read after the request arrived.
func (l *lineages) use(ctx context.Context, q *queue.Settings, answer func(*history.Graph, time.Time) error) error {
	tracked := l.of(q.Key)
	tracked.mu.RLock()
	err := errUnseen
	if time.Since(tracked.observed) <= MaxObservationAge && tracked.recorded == q.Head {
		err = answer(tracked.graph, tracked.observed)
	}
	tracked.mu.RUnlock()
	if !errors.Is(err, errUnseen) {
		return err
	}

	next := l.schedule(ctx, tracked, q)
	patience := time.NewTimer(fetchPatience)
	defer patience.Stop()
	select {
	case <-next.done:
	case <-patience.C:
		return fault.New(fault.Unavailable, "the history of %s is still being read", q.Remote.Target).Try("ask again in a moment")
	case <-ctx.Done():
		return ctx.Err()
	}
	if next.err != nil {
		return next.err
	}
	tracked.mu.RLock()
	defer tracked.mu.RUnlock()
	return answer(tracked.graph, tracked.observed)
}

// schedule returns a reading that has not begun yet. All who ask before it does share it.
func (l *lineages) schedule(ctx context.Context, tracked *trackedLineage, q *queue.Settings) *reading {
	tracked.readings.Lock()
	defer tracked.readings.Unlock()
	if tracked.waiting != nil {
		return tracked.waiting
	}
	next, before, notBefore := &reading{done: make(chan struct{})}, tracked.running, tracked.lastBegan.Add(fetchSpacing)
	tracked.waiting = next
	// The reading outlives whoever asked first, and git's own limits bound it.
	time.AfterFunc(time.Until(notBefore), func() {
		defer close(next.done)
		if before != nil {
			<-before.done
		}
		tracked.readings.Lock()
		began := time.Now()
		tracked.running, tracked.waiting, tracked.lastBegan = next, nil, began
		tracked.readings.Unlock()
		next.err = l.read(context.WithoutCancel(ctx), tracked, q, began)
	})
	return next
}

// read is the only writer of a lineage, so it needs no lock to look at it.
func (l *lineages) read(ctx context.Context, tracked *trackedLineage, q *queue.Settings, began time.Time) error {
	var links []repo.Link
	head, err := l.git.Tip(ctx, q.Remote)
	if known := tracked.graph.Head(); err == nil && head != known {
		links, err = l.git.Links(ctx, q.Remote, head, known)
	}
	if err != nil {
		if errors.Is(err, repo.ErrMissingTarget) {
			return err
		}
		return fault.New(fault.Unavailable, "%s could not be read: %v", q.Remote.Target, err).Because(err)
	}
	tracked.mu.Lock()
	defer tracked.mu.Unlock()
	if err := tracked.graph.Extend(links, head); err != nil {
		tracked.graph, tracked.observed = &history.Graph{}, time.Time{}
		return err
	}
	tracked.observed, tracked.recorded = began, q.Head
	return nil
}

// find resolves a prefix in a lineage.
func find(graph *history.Graph, prefix, target string) (history.Node, error) {
	switch matches := graph.Matching(prefix); len(matches) {
	case 0:
		return 0, fault.New(fault.FailedPrecondition, "%s has no commit %s in its history", target, prefix).Because(errUnseen)
	case 1:
		return matches[0], nil
	default:
		return 0, fault.New(fault.FailedPrecondition, "%s is the start of %d commits of %s", prefix, len(matches), target).Try("give more of the id")
	}
}
