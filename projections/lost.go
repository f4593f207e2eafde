package projections

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// lostInRestore keeps a commit whose landing a restore may have lost from passing for one that the queue did not land.
func (r Reader) lostInRestore(ctx context.Context, q *Queue, prefix string) error {
	if q.Restoration.ID == "" {
		return nil
	}
	const hint = "an audit export from before the restore still proves it"
	recognized := newQuery(q.View).where("state = ? AND body->>'reason' = ?", string(queue.ItemCancelled), string(queue.AlreadyLanded)).startsWith(prefix, "pinned")
	found, err := read[*queue.Item](ctx, r, items, recognized, "body", "LIMIT 1")
	if err != nil {
		return err
	} else if len(found) > 0 {
		return fault.New(fault.FailedPrecondition, "%s", found[0].Value.Detail).Try(hint)
	}
	gaps, err := read[Bypass](ctx, r, bypasses, newQuery(q.View).where("(body->>'unrecorded')::boolean"), "body", "")
	if err != nil || len(gaps) == 0 {
		return err
	}
	lost := false
	err = r.lineages.use(ctx, &q.Settings, func(graph *history.Graph, _ time.Time) error {
		commit, err := find(graph, prefix, q.Remote.Target)
		if err != nil {
			return err
		}
		isIn := func(head repo.CommitID) bool {
			n, known := graph.Find(head)
			return known && graph.OnChain(n) && graph.Depth(commit) <= graph.Depth(n)
		}
		for _, gap := range valuesOf(gaps) {
			lost = lost || isIn(gap.To) && !isIn(cmp.Or(gap.Fork, gap.From))
		}
		return nil
	})
	if lost {
		return fault.New(fault.FailedPrecondition, "%s has no lineage: %s", prefix, history.LostInRestore).Try(hint)
	} else if errors.Is(err, errUnseen) {
		return nil
	}
	return err
}
