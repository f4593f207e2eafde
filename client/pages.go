package client

import "iter"

// The first page is small, so that a caller who stops early has asked for little.
const (
	firstPageSize = 50
	laterPageSize = 200
)

// Collect gathers the first limit entries of a list, or all of them if limit is 0.
// The result is never nil unless there is an error, so it encodes as a JSON array.
func Collect[T any](list iter.Seq2[T, error], limit int) ([]T, error) {
	entries := []T{}
	for entry, err := range list {
		if err != nil {
			return nil, err
		}
		if entries = append(entries, entry); len(entries) == limit {
			break
		}
	}
	return entries, nil
}

// paged walks a connection. An error is the last thing that it yields.
func paged[T any](fetch func(first int, after *string) ([]T, pageEnd, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var after *string
		for first := firstPageSize; ; first = laterPageSize {
			nodes, end, err := fetch(first, after)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, node := range nodes {
				if !yield(node, nil) {
					return
				}
			}
			if !end.HasNextPage || end.EndCursor == nil {
				return
			}
			after = end.EndCursor
		}
	}
}
