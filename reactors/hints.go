package reactors

import (
	"slices"
	"sync"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
)

// deliveriesRemembered bounds the ids that repeats are recognised by. Missing a repeat costs only a read.
const deliveriesRemembered = 500

// Hints passes webhooks' deliveries to the queues that they are for. The zero value is ready for use.
type Hints struct {
	mu      sync.Mutex
	inboxes map[queue.Key]*inbox
}

type inbox struct {
	wake chan struct{}
	seen []string
	// pulls has zero for a delivery that was about no pull request.
	pulls map[int]bool
}

func (h *Hints) inbox(key queue.Key) *inbox {
	if h.inboxes == nil {
		h.inboxes = map[queue.Key]*inbox{}
	}
	if h.inboxes[key] == nil {
		h.inboxes[key] = &inbox{wake: make(chan struct{}, 1), pulls: map[int]bool{}}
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
	select {
	case in.wake <- struct{}{}:
	default:
	}
	return true
}

// take empties a queue's inbox. The channel has a value once there may be more.
func (h *Hints) take(key queue.Key) (pulls map[int]bool, wake <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	in := h.inbox(key)
	pulls, in.pulls = in.pulls, map[int]bool{}
	return pulls, in.wake
}
