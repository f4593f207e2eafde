package projections

import (
	"strings"

	"github.com/interlock-mq/interlock/domain/queue"
)

// Searches read every row of their queue, newest first, until a page is full. No index is kept for them, since that
// would slow every write for the sake of a rare read.

// search keeps the rows with the typed text anywhere in one of texts, or at the start of one of ids, in either case.
// Both are SQL expressions. A short text would match some id by chance, so it is not compared with them.
func (q *query) search(typed string, texts, ids []string) *query {
	typed = strings.TrimSpace(typed)
	wanted := "lower(" + q.parameter(typed) + ")"
	var matches []string
	for _, text := range texts {
		matches = append(matches, "strpos(lower("+text+"), "+wanted+") > 0")
	}
	if len(typed) >= queue.MinCommitPrefix {
		for _, id := range ids {
			matches = append(matches, "starts_with("+id+", "+wanted+")")
		}
	}
	return q.where(strings.Join(matches, " OR "))
}

func (q *query) searchItems(typed string) *query {
	return q.search(typed, []string{"change", "body->'change'->>'title'"}, []string{"id", "pinned", "landed"})
}

func (q *query) searchCandidates(typed string) *query {
	return q.search(typed, []string{"body->>'branch'"}, []string{"id", "commit_id", "body->>'tree'"})
}
