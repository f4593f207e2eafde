package projections

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Validations lists a queue's post-merge runs. With states not nil, it lists only those in them.
func (r Reader) Validations(ctx context.Context, view View, states []queue.ValidationState, page Page) (Listing[*queue.Validation], error) {
	q := newQuery(view)
	if states != nil {
		q.where("state = ANY(?)", texts(states))
	}
	return list[*queue.Validation](ctx, r, validations, q, page)
}

// Validation returns one post-merge run, or nil.
func (r Reader) Validation(ctx context.Context, view View, attempt int) (*queue.Validation, error) {
	found, err := read[*queue.Validation](ctx, r, validations, newQuery(view).where("number = ?", attempt), "body", "")
	return only(found, err, "", "validation")
}

// Breakages lists the spells during which a queue's target was red.
func (r Reader) Breakages(ctx context.Context, view View, page Page) (Listing[*queue.Breakage], error) {
	return list[*queue.Breakage](ctx, r, breakages, newQuery(view), page)
}

// CommitCoverage is what post-merge validation says of a commit.
type CommitCoverage struct {
	Coverage queue.Coverage
	// Deciding may be nil. Own are the commit's own runs, newest first.
	Deciding *queue.Validation
	Own      []*queue.Validation
}

// maxOwnValidations bounds the runs of one commit that are looked at.
const maxOwnValidations = 100

// Coverage judges the commit that a lookup answered for.
func (r Reader) Coverage(ctx context.Context, q *Queue, answered Answer) (covered CommitCoverage, err error) {
	own := newQuery(q.View).where("commit_id = ?", string(answered.AnsweredFor))
	listing, err := list[*queue.Validation](ctx, r, validations, own, Page{Size: maxOwnValidations, NewestFirst: true})
	if err != nil {
		return covered, err
	}
	covered.Own = valuesOf(listing.Rows)
	covered.Coverage, covered.Deciding, err = queue.Cover(answered.State, covered.Own, func() (*queue.Validation, error) {
		return r.nextVerdict(ctx, q, answered.AnsweredFor)
	})
	return covered, err
}

// nextVerdict climbs the target's first parents from a commit, to the first that has a verdict.
func (r Reader) nextVerdict(ctx context.Context, q *Queue, commit repo.CommitID) (*queue.Validation, error) {
	for from, count := 0, 100; ; from, count = from+count, min(10*count, 10_000) {
		var above []repo.CommitID
		err := r.lineages.use(ctx, &q.Settings, func(graph *history.Graph, _ time.Time) error {
			start, err := find(graph, string(commit), q.Remote.Target)
			if err != nil {
				return err
			}
			for _, n := range graph.Chain(graph.Depth(start)+from, graph.Depth(start)+from+count) {
				above = append(above, graph.ID(n))
			}
			return nil
		})
		if err != nil || len(above) == 0 {
			return nil, err
		}
		judged := newQuery(q.View).where("commit_id = ANY(?) AND state IN (?, ?)", texts(above), string(queue.Green), string(queue.Red))
		found, err := read[*queue.Validation](ctx, r, validations, judged, "body", "ORDER BY number")
		if err != nil {
			return nil, err
		}
		latest := keyedBy(found, func(v *queue.Validation) repo.CommitID { return v.Commit })
		if i := slices.IndexFunc(above, func(id repo.CommitID) bool { return latest[id] != nil }); i >= 0 {
			return latest[above[i]], nil
		}
	}
}

// Reverts returns the latest item that reverts each of some items.
func (r Reader) Reverts(ctx context.Context, view View, ids []queue.ItemID) (map[queue.ItemID]*queue.Item, error) {
	found, err := read[*queue.Item](ctx, r, items, newQuery(view).where("reverts <> '' AND reverts = ANY(?)", texts(ids)), "body", "ORDER BY number")
	return keyedBy(found, func(item *queue.Item) queue.ItemID { return item.Reverts }), err
}
