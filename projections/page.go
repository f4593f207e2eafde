package projections

import (
	"context"
	"fmt"
	"iter"
)

// Page asks for rows after a cursor, which is a row's number.
type Page struct {
	Size int
	// After is nil for the first page.
	After       *int
	NewestFirst bool
}

// Listing is a page of rows.
type Listing[T any] struct {
	Rows []Row[T]
	More bool
}

func list[V, T any](ctx context.Context, r Reader, t *table[T], q *query, page Page) (Listing[V], error) {
	comparison, direction := ">", "ASC"
	if page.NewestFirst {
		comparison, direction = "<", "DESC"
	}
	if page.After != nil {
		q.where("number "+comparison+" ?", *page.After)
	}
	found, err := read[V](ctx, r, t, q, "body", fmt.Sprintf("ORDER BY number %s LIMIT %s", direction, q.parameter(page.Size+1)))
	return cut(found, page.Size), err
}

func cut[T any](found []Row[T], size int) Listing[T] {
	return Listing[T]{Rows: found[:min(len(found), size)], More: len(found) > size}
}

// PageOf takes a page of values that are already in order. A row's number is its place among them.
func PageOf[T any](values iter.Seq[T], page Page) Listing[T] {
	var found []Row[T]
	place := 0
	for value := range values {
		if place++; page.After == nil || place > *page.After {
			found = append(found, Row[T]{Number: place, Value: value})
		}
		if len(found) > page.Size {
			break
		}
	}
	return cut(found, page.Size)
}
