package git

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Recognize finds which revisions reached the target between two heads, whatever later commits did to their files.
// The traces are in the order of the target's commits. A revision that the remote no longer has leaves none.
//
// A squash or a rebase keeps an author and a date, which say where to look. The proof is that merging the revision
// there gives the very tree that landed.
func (c *Client) Recognize(ctx context.Context, remote repo.Remote, search repo.Search) ([]repo.Trace, error) {
	if err := checkIDs(slices.Concat(search.Revisions, []repo.CommitID{search.Since})...); err != nil || search.Since == search.Head {
		return nil, err
	}
	m, err := c.open(ctx, remote, search.Head)
	if err != nil {
		return nil, err
	}
	kinds, err := m.obtain(ctx, append(slices.Clip(search.Revisions), search.Since))
	if err != nil {
		return nil, err
	}
	workTree, remove, err := c.scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	r := &recognizer{merger: merger{mirror: m, workTree: workTree}, landedAt: map[repo.CommitID]int{}, byAuthorship: map[authorship][]int{}}
	for _, commit := range search.Landed {
		r.landedAt[commit] = earlier
	}
	if kinds[search.Since] != "commit" {
		search.Since = ""
	}
	search.Revisions = slices.DeleteFunc(slices.Clone(search.Revisions), func(id repo.CommitID) bool { return kinds[id] != "commit" })
	if err := cmp.Or(m.layOutAttributes(ctx, search.Head, workTree), r.read(ctx, search)); err != nil {
		return nil, err
	}
	return r.traceAll(ctx, search.Revisions)
}

// earlier is the place of what had landed before the searched commits.
const earlier = -1

type authorship struct{ email, date string }

type recognizer struct {
	merger
	// chain is the target's new first parents, oldest first. Places are indexes into it.
	chain        []node
	byAuthorship map[authorship][]int
	// broughtAt has the places of the target's new commits, and landedAt those of commits that landed under other ids.
	broughtAt, landedAt map[repo.CommitID]int
	// unlanded are the revisions' commits that the target lacks.
	unlanded  graph
	described map[repo.CommitID]description
}

func (r *recognizer) read(ctx context.Context, search repo.Search) error {
	arrived, err := r.lacking(ctx, []repo.CommitID{search.Head}, cmp.Or(search.Since, search.Head))
	if search.Since == "" {
		// The old head was rewritten away and is gone, so all of the history is searched.
		var all []node
		all, err = r.walk(ctx, string(search.Head)+"\n")
		arrived = graphOf(all)
	}
	if err != nil {
		return err
	}
	for n, found := arrived[search.Head]; found; n, found = arrived[cmp.Or(n.parents...)] {
		r.chain = append(r.chain, n)
	}
	slices.Reverse(r.chain)
	r.broughtAt = map[repo.CommitID]int{}
	for place, n := range r.chain {
		brought, _ := arrived.series(n.id)
		for _, commit := range brought {
			r.broughtAt[commit.id] = place
			delete(arrived, commit.id)
		}
	}
	if r.unlanded, err = r.lacking(ctx, search.Revisions, search.Head); err != nil {
		return err
	}
	if r.described, err = r.describe(ctx, slices.AppendSeq(idsOf(r.chain), maps.Keys(r.unlanded))); err != nil {
		return err
	}
	for place, n := range r.chain {
		if len(n.parents) == 1 {
			r.byAuthorship[r.authorshipOf(n.id)] = append(r.byAuthorship[r.authorshipOf(n.id)], place)
		}
	}
	return nil
}

func (r *recognizer) authorshipOf(id repo.CommitID) authorship {
	return authorship{r.described[id].author.Email, r.described[id].authorDate}
}

// traceAll takes the bottom of a stack first, since what stands on it can be merged only once that is known to have landed.
func (r *recognizer) traceAll(ctx context.Context, revisions []repo.CommitID) (traces []repo.Trace, err error) {
	commitsOf := map[repo.CommitID][]repo.CommitID{}
	for _, revision := range revisions {
		series, _ := r.unlanded.series(revision)
		commitsOf[revision] = idsOf(series)
		slices.Reverse(commitsOf[revision])
	}
	slices.SortStableFunc(revisions, func(a, b repo.CommitID) int { return cmp.Compare(len(commitsOf[a]), len(commitsOf[b])) })
	for _, revision := range revisions {
		trace := repo.Trace{Revision: revision}
		if place, brought := r.broughtAt[revision]; brought {
			trace.As = r.chain[place].id
		} else if r.landedAt[revision] != earlier {
			if trace, err = r.traceRewritten(ctx, revision, commitsOf[revision]); err != nil {
				return nil, err
			}
		}
		if trace.As != "" {
			traces = append(traces, trace)
		}
	}
	slices.SortStableFunc(traces, func(a, b repo.Trace) int { return cmp.Compare(r.broughtAt[a.As], r.broughtAt[b.As]) })
	return traces, nil
}

func (r *recognizer) traceRewritten(ctx context.Context, revision repo.CommitID, commits []repo.CommitID) (repo.Trace, error) {
	trace := repo.Trace{Revision: revision}
	var places []int
	for _, commit := range commits {
		_, explained := r.landedAt[commit]
		for _, place := range r.byAuthorship[r.authorshipOf(commit)] {
			places = append(places, place)
			if copied := r.chain[place].id; !explained && withoutSkipMarkers(r.described[commit].subject) == withoutSkipMarkers(r.described[copied].subject) {
				trace.As, trace.Doubtful = copied, true
			}
		}
	}
	slices.Sort(places)
	for _, start := range slices.Compact(places) {
		end, found, err := r.landedFrom(ctx, start, revision, commits)
		if err != nil {
			return trace, err
		}
		if !found {
			continue
		}
		for _, commit := range commits {
			if _, known := r.landedAt[commit]; !known {
				r.landedAt[commit] = end
			}
		}
		return repo.Trace{Revision: revision, As: r.chain[end].id, Rewritten: commits}, nil
	}
	return trace, nil
}

// landedFrom reports where a landing of the revision that began at a place ended. It may also have landed there as a
// part of a larger change.
func (r *recognizer) landedFrom(ctx context.Context, start int, revision repo.CommitID, commits []repo.CommitID) (end int, found bool, err error) {
	since := slices.DeleteFunc(slices.Clone(commits), func(commit repo.CommitID) bool {
		place, landed := r.landedAt[commit]
		return !landed || place >= start
	})
	merged, err := r.merge(ctx, r.chain[start].parents[0], revision, since)
	if err != nil {
		return 0, false, err
	}
	for end = start; merged.clean && end < min(start+len(commits), len(r.chain)); end++ {
		if r.chain[end].tree == merged.tree {
			return end, true, nil
		}
	}
	merged, err = r.merge(ctx, r.chain[start].id, revision, since)
	return start, merged.clean && merged.tree == r.chain[start].tree, err
}
