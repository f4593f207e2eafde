package projections

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// maxMovesUndone bounds how many moves one rewrite is followed back through. Beyond that, commits are unexplained.
const maxMovesUndone = 1000

func (r Reader) rewrites(ctx context.Context, view View) ([]Bypass, error) {
	found, err := read[Bypass](ctx, r, bypasses, newQuery(view).where("(body->>'rewritten')::boolean"), "body", "ORDER BY number DESC")
	return valuesOf(found), err
}

// cutShort finds the move that a rewrite removed only the top of, and that therefore brought the commits at its fork.
// It follows the recorded moves back from the head that was lost, to the first that starts on the present chain.
func (r Reader) cutShort(ctx context.Context, q *Queue, rewrite Bypass) (*history.Move, error) {
	lost := rewrite.From
	for step := 0; step < maxMovesUndone && rewrite.Fork != ""; step++ {
		arrivals, err := r.arrivals(ctx, q.View, []string{string(lost)})
		move := arrivals[lost]
		if err != nil || move == nil {
			return nil, err
		}
		depth, err := r.depth(ctx, q, move.From)
		if err != nil || depth >= 0 {
			return move, err
		}
		lost = move.From
	}
	return nil, nil
}

// depth is a commit's place on the target's first-parent chain, or negative when it has none.
func (r Reader) depth(ctx context.Context, q *Queue, commit repo.CommitID) (depth int, err error) {
	err = r.lineages.use(ctx, &q.Settings, func(graph *history.Graph, _ time.Time) error {
		depth = -1
		if n, found := graph.Find(commit); found && graph.OnChain(n) {
			depth = graph.Depth(n)
		}
		return nil
	})
	return depth, err
}

// survivor finds the item whose landing brought a commit of the chain, and then lost its head to a rewrite.
func (r Reader) survivor(ctx context.Context, q *Queue, commit repo.CommitID) (*queue.Item, error) {
	rewrites, err := r.rewrites(ctx, q.View)
	if err != nil {
		return nil, err
	}
	for _, rewrite := range rewrites {
		move, err := r.cutShort(ctx, q, rewrite)
		if err != nil {
			return nil, err
		}
		if move == nil || move.Submission == "" {
			continue
		}
		var depths [3]int
		for i, id := range []repo.CommitID{move.From, commit, rewrite.Fork} {
			if depths[i], err = r.depth(ctx, q, id); err != nil {
				return nil, err
			}
		}
		if depths[0] < depths[1] && depths[1] <= depths[2] {
			return r.firstCut(ctx, q, move.Submission)
		}
	}
	return nil, nil
}

// firstCut finds the first item of a landing whose own commit is no longer on the chain.
func (r Reader) firstCut(ctx context.Context, q *Queue, submission string) (*queue.Item, error) {
	landing, err := required(read[*queue.Submission](ctx, r, submissions, newQuery(q.View).where("id = ?", submission), "body", ""))
	if err != nil {
		return nil, err
	}
	landed, err := r.ItemsByID(ctx, q.View, landing.Items)
	if err != nil {
		return nil, err
	}
	for _, id := range landing.Items {
		if item := landed[id]; item != nil {
			if depth, err := r.depth(ctx, q, item.LandedCommit); err != nil || depth < 0 {
				return item, err
			}
		}
	}
	return nil, nil
}
