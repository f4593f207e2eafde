package reactors

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// deliveriesRemembered bounds the ids that repeats are recognised by. Missing a repeat costs only a read.
const deliveriesRemembered = 500

// Hints passes webhooks' deliveries to the queues that they are for. The zero value is ready for use.
type Hints struct {
	mu      sync.Mutex
	inboxes map[queue.Key]*inbox
}

type inbox struct {
	// wake has a value after any delivery, and ran after one that may be about a run.
	wake, ran chan struct{}
	// pushed has a value after a delivery that may be about a branch or a tag.
	pushed chan struct{}
	// asked passes on requests for a look at the repository, each closed when that is done.
	asked chan chan<- struct{}
	seen  []string
	// pulls has zero for a delivery that was about no pull request.
	pulls map[int]bool
	// commits has the empty id for a delivery that may be about the runs of any.
	commits map[repo.CommitID]bool
}

func (h *Hints) inbox(key queue.Key) *inbox {
	if h.inboxes == nil {
		h.inboxes = map[queue.Key]*inbox{}
	}
	if h.inboxes[key] == nil {
		h.inboxes[key] = &inbox{
			wake: make(chan struct{}, 1), ran: make(chan struct{}, 1), pushed: make(chan struct{}, 1), asked: make(chan chan<- struct{}),
			pulls: map[int]bool{}, commits: map[repo.CommitID]bool{},
		}
	}
	return h.inboxes[key]
}

// Offer has a queue read the forge soon. It reports false for a delivery that it has had before.
func (h *Hints) Offer(key queue.Key, delivery forge.Delivery) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	in := h.inbox(key)
	if delivery.ID != "" && slices.Contains(in.seen, delivery.ID) {
		return false
	}
	in.seen = append(in.seen[max(len(in.seen)-deliveriesRemembered, 0):], delivery.ID)
	in.pulls[delivery.PullRequest] = true
	nudge(in.wake)
	if delivery.PullRequest == 0 && delivery.Commit == "" {
		nudge(in.pushed)
	}
	if delivery.PullRequest == 0 || delivery.Commit != "" {
		// A replica that is not the queue's owner never empties its inbox.
		if in.commits[delivery.Commit] = true; len(in.commits) > deliveriesRemembered {
			in.commits = map[repo.CommitID]bool{"": true}
		}
		nudge(in.ran)
	}
	return true
}

// nudge leaves a value in a channel that holds one, unless it has one.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (h *Hints) forWatcher(key queue.Key) (pushed <-chan struct{}, asked chan chan<- struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.inbox(key).pushed, h.inbox(key).asked
}

// lookPatience bounds how long a request waits for a slow remote. It then goes by the record.
const lookPatience = 10 * time.Second

// LookNow returns once a queue's repository has been read again, or that has taken too long.
func (h *Hints) LookNow(ctx context.Context, key queue.Key) {
	ctx, cancel := context.WithTimeout(ctx, lookPatience)
	defer cancel()
	_, asked := h.forWatcher(key)
	done := make(chan struct{})
	select {
	case asked <- done:
		sleep(ctx, done, time.Now().Add(lookPatience))
	case <-ctx.Done():
	}
}

// takePulls empties a queue's inbox of pull requests. The channel has a value once there may be more.
func (h *Hints) takePulls(key queue.Key) (pulls map[int]bool, wake <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	in := h.inbox(key)
	pulls, in.pulls = in.pulls, map[int]bool{}
	return pulls, in.wake
}

// takeCommits is takePulls for the commits that have news of runs.
func (h *Hints) takeCommits(key queue.Key) (commits map[repo.CommitID]bool, wake <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	in := h.inbox(key)
	commits, in.commits = in.commits, map[repo.CommitID]bool{}
	return commits, in.ran
}
