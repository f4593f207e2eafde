package projections

import (
	"cmp"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// abbreviation is what to look for at the start of ids. An empty one would match everything, so it matches nothing.
func abbreviation(typed string) string { return cmp.Or(strings.ToLower(typed), "-") }

// only returns the one row that an abbreviation found, or the zero value when it found none.
func only[T any](found []Row[T], err error, typed, what string) (value T, _ error) {
	switch {
	case err != nil || len(found) == 0:
		return value, err
	case len(found) > 1:
		return value, fault.New(fault.InvalidArgument, "%q could mean more than one %s", text.Clip(typed, 80), what).Try("give more of the id")
	}
	return found[0].Value, nil
}

// keyedBy indexes rows. Of two with one key, the later stands.
func keyedBy[K comparable, T any](found []Row[T], key func(T) K) map[K]T {
	indexed := make(map[K]T, len(found))
	for _, row := range found {
		indexed[key(row.Value)] = row.Value
	}
	return indexed
}

func valuesOf[T any](found []Row[T]) []T {
	values := make([]T, len(found))
	for i, row := range found {
		values[i] = row.Value
	}
	return values
}
