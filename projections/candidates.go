package projections

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
)

// CandidateFilter narrows a list of candidates. Its zero value lets all through.
type CandidateFilter struct {
	// States, unless nil, are the states to list.
	States []queue.CandidateState
	Search *string
	// Item, unless nil, is the id of one that they carried.
	Item *string
}

// Candidates lists a queue's candidates, a row for each attempt.
func (r Reader) Candidates(ctx context.Context, view View, filter CandidateFilter, page Page) (Listing[*Candidate], error) {
	q := newQuery(view)
	if filter.States != nil {
		q.where("state = ANY(?)", texts(filter.States))
	}
	if filter.Search != nil {
		q.searchCandidates(*filter.Search)
	}
	if filter.Item != nil {
		// Only a step names an item, and looking for the text spares parsing every row.
		q.where("strpos(body::text, ?) > 0", `"item":`+strconv.Quote(*filter.Item))
	}
	return list[*Candidate](ctx, r, candidates, q, page)
}

// CandidatesByID returns the latest attempt of each candidate that exists among ids.
func (r Reader) CandidatesByID(ctx context.Context, view View, ids []queue.CandidateID) (map[queue.CandidateID]*Candidate, error) {
	found, err := read[*Candidate](ctx, r, candidates, newQuery(view).where("id = ANY(?)", texts(ids)), "body", "ORDER BY number")
	return keyedBy(found, func(candidate *Candidate) queue.CandidateID { return candidate.ID }), err
}

// CandidatesByAttempt returns the candidates that these attempts built.
func (r Reader) CandidatesByAttempt(ctx context.Context, view View, attempts []int) (map[int]*Candidate, error) {
	found, err := read[*Candidate](ctx, r, candidates, newQuery(view).where("number = ANY(?)", attempts), "body", "")
	return keyedBy(found, func(candidate *Candidate) int { return candidate.Attempt }), err
}

var candidateBranch = regexp.MustCompile(`^(?:refs/heads/|origin/)?(` + queue.BranchPrefix + `([^/]+)/([0-9a-f]+)-([0-9]{1,15}))$`)

// landedFirst is for a commit that is also tested as the bare target, once it has landed.
const landedFirst = "state IN ('" + string(queue.CandidateLanded) + "', '" + string(queue.CandidateCarried) + "') DESC"

// FindCandidate finds an attempt by its branch or a rerun's, or the latest attempt by a prefix of its candidate's id or
// commit. Of a commit's attempts, the one that landed comes first. Without a name it searches all that the caller may
// read. The row's value is nil when there is none.
func (r Reader) FindCandidate(ctx context.Context, caller access.Caller, name, typed string) (Row[*Candidate], error) {
	find := func(q *query, by string, same func(a, b *Candidate) bool) (Row[*Candidate], error) {
		found, err := read[*Candidate](ctx, r, candidates, q, "body", "ORDER BY "+by+", number DESC LIMIT 100")
		found = slices.CompactFunc(found, func(a, b Row[*Candidate]) bool { return a.Queue == b.Queue && same(a.Value, b.Value) })
		if _, err := only(found, err, typed, "candidate"); err != nil || len(found) == 0 {
			return Row[*Candidate]{}, err
		}
		return found[0], nil
	}
	sameID := func(a, b *Candidate) bool { return a.ID == b.ID }
	if parts := candidateBranch.FindStringSubmatch(typed); parts != nil {
		// A rerun's branch has a later attempt than its candidate.
		attempt, _ := strconv.Atoi(parts[4])
		row, err := find(readableBy(caller, name).where("queue = ? AND number <= ?", parts[2], attempt).startsWith(parts[3], "id"), "id", sameID)
		if row.Value != nil && row.Value.Attempt != attempt && !slices.Contains(row.Value.RerunBranches, parts[1]) {
			return Row[*Candidate]{}, nil
		}
		return row, err
	}
	row, err := find(readableBy(caller, name).startsWith(abbreviation(typed), "id"), "id", sameID)
	if err != nil || row.Value != nil || len(typed) < queue.MinCommitPrefix {
		return row, err
	}
	sameCommit := func(a, b *Candidate) bool { return a.Commit == b.Commit }
	return find(readableBy(caller, name).startsWith(abbreviation(typed), "commit_id"), "commit_id, queue, "+landedFirst, sameCommit)
}

// Evidence returns the results of every attempt of the candidates with these ids, oldest first.
func (r Reader) Evidence(ctx context.Context, view View, ids []queue.CandidateID) (map[queue.CandidateID][]Results, error) {
	found, err := read[Results](ctx, r, evidence, newQuery(view).where("candidate = ANY(?)", texts(ids)), "body", "ORDER BY number")
	all := make(map[queue.CandidateID][]Results, len(ids))
	for _, row := range found {
		all[row.Value.Candidate] = append(all[row.Value.Candidate], row.Value)
	}
	return all, err
}
