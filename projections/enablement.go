package projections

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/repo"
)

// MaxCommitsPerLookup bounds one Lookup.
const MaxCommitsPerLookup = 1000

// EnablementHistory lists a queue's changes of enablement.
func (r Reader) EnablementHistory(ctx context.Context, view View, page Page) (Listing[enablement.Change], error) {
	return list[enablement.Change](ctx, r, queueLog, newQuery(view), page)
}

// Enablement returns the change in force: the summary's, once the history has confirmed it. It asks nothing of git.
func (r Reader) Enablement(ctx context.Context, q *Queue) (enablement.Change, error) {
	found, err := read[*enablement.Change](ctx, r, queueLog, newQuery(q.View).where("number = ?", q.Enablement.Version), "body", "")
	if err != nil {
		return enablement.Change{}, err
	}
	var entry *enablement.Change
	if len(found) > 0 {
		entry = found[0].Value
	}
	return q.Enablement, enablement.Confirm(q.Enablement, entry)
}

// history returns the changes up to the summary's version. They never change, but their rows can be damaged and
// replayed, so a reading of them serves no longer than one of the target.
func (r Reader) history(ctx context.Context, q *Queue) (enablement.History, error) {
	newest, err := r.Enablement(ctx, q)
	if err != nil {
		return enablement.History{}, err
	}
	tracked := r.lineages.of(q.Key)
	if cached := tracked.history.Load(); cached != nil && cached.Newest().Version == newest.Version {
		return *cached, nil
	}
	found, err := read[enablement.Change](ctx, r, queueLog, newQuery(q.View).where("number <= ?", newest.Version), "body", "ORDER BY number")
	if err != nil {
		return enablement.History{}, err
	}
	checked, err := enablement.NewHistory(valuesOf(found), newest.Version)
	if err == nil {
		tracked.history.Store(&checked)
		time.AfterFunc(MaxObservationAge, func() { tracked.history.CompareAndSwap(&checked, nil) })
	}
	return checked, err
}

// Answer is the enablement of one commit, or why it cannot be said.
type Answer struct {
	Err error
	enablement.Change
	// Commit is the one asked about, and AnsweredFor the one whose place decided: itself, or the one that merged it.
	Commit, AnsweredFor repo.CommitID
}

// Lookup is answers that all rest on one version of enablement, and one reading of the target.
type Lookup struct {
	Answers    []Answer
	Tip        repo.CommitID
	ObservedAt time.Time
}

// Lookup says whether a queue was enabled for each of some commits. It writes nothing.
func (r Reader) Lookup(ctx context.Context, q *Queue, selectors []string, viaFirstParent bool) (Lookup, error) {
	if len(selectors) > MaxCommitsPerLookup {
		return Lookup{}, fault.New(fault.InvalidArgument, "the request names %d commits, and the limit is %d", len(selectors), MaxCommitsPerLookup)
	}
	lookup, prefixes, wellFormed := Lookup{Answers: make([]Answer, len(selectors))}, make([]string, len(selectors)), false
	for i, selector := range selectors {
		prefixes[i], lookup.Answers[i].Err = q.Place().Select(selector)
		wellFormed = wellFormed || lookup.Answers[i].Err == nil
	}
	if !wellFormed {
		return lookup, nil
	}
	changes, err := r.history(ctx, q)
	if err != nil {
		return Lookup{}, err
	}
	err = r.lineages.use(ctx, &q.Settings, func(graph *history.Graph, observed time.Time) (unseen error) {
		lookup.Tip, lookup.ObservedAt = graph.Head(), observed
		// The boundary may only be newer than the last reading.
		if err := changes.CheckLineage(graph, q.Name); err != nil {
			return errors.Join(err, errUnseen)
		}
		for i, prefix := range prefixes {
			if prefix == "" {
				continue
			}
			if lookup.Answers[i] = answer(graph, changes, prefix, q.Remote.Target, viaFirstParent); errors.Is(lookup.Answers[i].Err, errUnseen) {
				unseen = errUnseen
			}
		}
		return unseen
	})
	if slices.ContainsFunc(lookup.Answers, func(a Answer) bool { return a.Err != nil && fault.CodeOf(a.Err) == fault.Internal }) {
		// The replay that the error asks for must take effect at once.
		r.lineages.of(q.Key).history.Store(nil)
	}
	if _, failed := errors.AsType[*fault.Error](err); !failed && errors.Is(err, errUnseen) {
		err = nil
	}
	return lookup, err
}

func answer(graph *history.Graph, changes enablement.History, prefix, target string, viaFirstParent bool) Answer {
	commit, err := find(graph, prefix, target)
	if err != nil {
		return Answer{Err: err}
	}
	decisive := commit
	if viaFirstParent {
		decisive = graph.BroughtBy(commit)
	}
	change, err := changes.At(graph, decisive)
	return Answer{err, change, graph.ID(commit), graph.ID(decisive)}
}

// Resolve finds a commit in a queue's target.
func (r Reader) Resolve(ctx context.Context, q *Queue, selector string) (commit repo.CommitID, err error) {
	prefix, err := q.Place().Select(selector)
	if err != nil {
		return "", err
	}
	err = r.lineages.use(ctx, &q.Settings, func(graph *history.Graph, _ time.Time) error {
		found, err := find(graph, prefix, q.Remote.Target)
		if err == nil {
			commit = graph.ID(found)
		}
		return err
	})
	return commit, err
}
