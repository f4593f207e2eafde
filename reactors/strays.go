package reactors

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
)

// looksPerStray is how many looks at the remote fall into the time for which a stray ref is kept.
const looksPerStray = 6

// strays is what a reactor knows of the refs that no state does. Losing it only lets them stay longer.
type strays struct {
	dueAt   time.Time
	foundAt map[string]time.Time
	// ended is set once an archived queue has none left.
	ended bool
}

// removeStrays deletes the queue's refs that the log knows nothing of, as after a restore, and those whose deletion the
// remote once refused. It is housekeeping, and holds up nothing.
func (r *reactor) removeStrays(ctx context.Context, state queue.State) {
	if r.KeepStrayRefs == 0 || r.strays.ended || !r.due(r.strays.dueAt) {
		return
	}
	starting := r.strays.dueAt.IsZero()
	r.strays.dueAt = time.Now().Add(max(r.KeepStrayRefs/looksPerStray, r.PollInterval))
	if r.due(r.strays.dueAt); starting {
		return
	}
	found, err := r.findStrays(ctx, state)
	if err == nil {
		r.strays.ended = state.Archived && len(found) == 0 && state.Leftovers.Len() == 0
		if expired := r.strays.age(found, r.KeepStrayRefs); len(expired) > 0 {
			var kept []string
			kept, err = r.Git.DeleteRefs(ctx, state.Remote, expired)
			r.logger.Info("deleting refs that no candidate has", "refs", len(expired), "refused", len(kept))
		}
	}
	if err != nil && ctx.Err() == nil {
		r.logger.Warn("stray refs were not removed", "error", err)
	}
}

// findStrays also asks the queue's namesakes in other tenants, whose refs share its folder if they share its repository.
func (r *reactor) findStrays(ctx context.Context, state queue.State) ([]string, error) {
	refs, err := r.Git.OwnRefs(ctx, state.Remote)
	if err != nil {
		return nil, err
	}
	namesakes, err := r.Commands.Namesakes(ctx, state.Key)
	for _, namesake := range namesakes {
		refs = namesake.Strays(refs)
	}
	return refs, err
}

// age remembers since when each ref has been astray, and returns those that have been for long enough.
func (s *strays) age(refs []string, keep time.Duration) (expired []string) {
	foundAt := make(map[string]time.Time, len(refs))
	for _, ref := range refs {
		first, known := s.foundAt[ref]
		if !known {
			first = time.Now()
		}
		if foundAt[ref] = first; time.Since(first) >= keep {
			expired = append(expired, ref)
		}
	}
	s.foundAt = foundAt
	return expired
}
