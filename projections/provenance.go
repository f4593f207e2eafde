package projections

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Lineage is the proof of one landing.
type Lineage struct {
	Item       *queue.Item
	Candidate  *Candidate
	Policy     PolicyVersion
	Submission *queue.Submission
}

// Lineage finds the landing that brought a commit to a queue's target, or returns nil.
func (r Reader) Lineage(ctx context.Context, q *Queue, selector string) (*Lineage, error) {
	prefix, err := q.Place().Select(selector)
	if err != nil {
		return nil, err
	}
	landed := newQuery(q.View).where("state = ?", string(queue.ItemCompleted)).startsWith(prefix, "landed", "pinned")
	found, err := read[*queue.Item](ctx, r, items, landed, "body", "ORDER BY number DESC")
	// A revision that a rewrite removed can land again, and its latest landing is the one that counts.
	found = slices.CompactFunc(found, func(a, b Row[*queue.Item]) bool { return a.Value.Change.Revision == b.Value.Change.Revision })
	item, err := only(found, err, selector, "landed commit")
	if err == nil && item == nil {
		item, err = r.carrier(ctx, q, prefix)
	}
	if err == nil && item == nil {
		err = r.lostInRestore(ctx, q, prefix)
	}
	if err != nil || item == nil {
		return nil, err
	}
	lineage := &Lineage{Item: item}
	verified := newQuery(q.View).where("commit_id = ? AND state = ?", string(item.TestedCommit), string(queue.SubmissionVerified))
	if lineage.Submission, err = required(read[*queue.Submission](ctx, r, submissions, verified, "body", "ORDER BY number DESC")); err != nil {
		return nil, err
	}
	attempt := newQuery(q.View).where("number = ?", lineage.Submission.Attempt)
	if lineage.Candidate, err = required(read[*Candidate](ctx, r, candidates, attempt, "body", "")); err != nil {
		return nil, err
	}
	lineage.Policy, err = required(read[PolicyVersion](ctx, r, policies, newQuery(q.View).where("number = ?", lineage.Submission.PolicyVersion), "body", ""))
	return lineage, err
}

// required returns the first of rows that another row has promised.
func required[T any](found []Row[T], err error) (value T, _ error) {
	if err == nil && len(found) == 0 {
		err = fault.New(fault.Internal, "the read models contradict each other").Try("interlock projections status")
	}
	if err != nil {
		return value, err
	}
	return found[0].Value, nil
}

// carrier finds the item whose landing brought a commit that is neither its head nor its revision.
func (r Reader) carrier(ctx context.Context, q *Queue, prefix string) (*queue.Item, error) {
	var above []repo.CommitID
	err := r.lineages.use(ctx, &q.Settings, func(graph *history.Graph, _ time.Time) error {
		commit, err := find(graph, prefix, q.Remote.Target)
		if err != nil {
			return err
		}
		for _, n := range graph.Chain(graph.Depth(commit), graph.Depth(commit)+repo.MaxCommitsPerChange) {
			above = append(above, graph.ID(n))
		}
		return nil
	})
	if errors.Is(err, errUnseen) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found, err := read[*queue.Item](ctx, r, items, newQuery(q.View).where("landed <> '' AND landed = ANY(?)", texts(above)), "body", "ORDER BY number")
	byCommit := keyedBy(found, func(item *queue.Item) repo.CommitID { return item.LandedCommit })
	nearest := slices.IndexFunc(above, func(id repo.CommitID) bool { return byCommit[id] != nil })
	if err != nil {
		return nil, err
	} else if nearest < 0 {
		return r.survivor(ctx, q, above[0])
	}
	item := byCommit[above[nearest]]
	built, err := r.CandidatesByID(ctx, q.View, []queue.CandidateID{item.Candidate})
	// The nearest landing above the commit brought it, unless the commit was already there to build on.
	if candidate := built[item.Candidate]; err != nil || candidate == nil {
		return nil, err
	} else if slices.Contains(above[:nearest], candidate.Beneath(item.ID)) {
		return r.survivor(ctx, q, above[0])
	}
	return item, nil
}
