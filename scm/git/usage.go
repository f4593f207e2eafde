package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// usage is what has lately been asked of a mirror. It holds callers back during a collection, so that nothing is found
// there and then lost.
type usage struct {
	mu      sync.Mutex
	askedAt map[repo.CommitID]time.Time
	// trimAt is the size at which old entries are next dropped.
	trimAt int
	// collected is nil unless a collection runs, and is closed at its end. It drops nothing that kept reaches.
	collected chan struct{}
	kept      map[repo.CommitID]bool
}

// note records the use of commits, and waits for a collection that is under way. A landing need not, if its commits are
// kept. All else does, since a new commit may come to rest on an old object that is about to be dropped.
func (u *usage) note(ctx context.Context, ids []repo.CommitID, forLanding bool) error {
	u.mu.Lock()
	if len(u.askedAt) >= u.trimAt {
		u.trim()
	}
	for _, id := range ids {
		u.askedAt[id] = time.Now()
	}
	collected, kept := u.collected, u.kept
	u.mu.Unlock()
	if collected == nil || forLanding && !slices.ContainsFunc(ids, func(id repo.CommitID) bool { return !kept[id] }) {
		return nil
	}
	select {
	case <-collected:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for the mirror to be pruned: %w", ctx.Err())
	}
}

// beginCollection returns what must be kept: the needed commits, and those in use.
func (u *usage) beginCollection(needed []repo.CommitID) (kept []repo.CommitID, end func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.trim()
	kept = slices.AppendSeq(slices.Clone(needed), maps.Keys(u.askedAt))
	u.collected, u.kept = make(chan struct{}), map[repo.CommitID]bool{}
	for _, id := range kept {
		u.kept[id] = true
	}
	return kept, func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		close(u.collected)
		u.collected, u.kept = nil, nil
	}
}

func (u *usage) trim() {
	if u.askedAt == nil {
		u.askedAt = map[repo.CommitID]time.Time{}
	}
	maps.DeleteFunc(u.askedAt, func(_ repo.CommitID, at time.Time) bool { return time.Since(at) > borrowTime })
	u.trimAt = 2*len(u.askedAt) + 1000
}
