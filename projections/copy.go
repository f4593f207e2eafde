package projections

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-mq/interlock/domain/queue"
)

// highWater has the highest number that each queue has in a table. A row above it is new, so a rebuild can store it
// with COPY, which is much cheaper than an upsert.
type highWater map[queue.Key]int

// findHighWater lets the writer use COPY from now on.
func (w *writer) findHighWater(ctx context.Context) error {
	for _, p := range w.projections {
		l := p.frame()
		if l.single {
			continue
		}
		highest, key, number := highWater{}, queue.Key{}, 0
		found, _ := w.pool.Query(ctx, "SELECT tenant, queue, max(number) FROM "+l.qualified(w.in)+" GROUP BY tenant, queue")
		_, err := pgx.ForEachRow(found, []any{&key.Tenant, &key.Name, &number}, func() error {
			highest[key] = number
			return nil
		})
		if err != nil {
			return fmt.Errorf("read the new table of %s: %w", l.name, err)
		}
		w.highest[l.name] = highest
	}
	return nil
}

// split parts the rows that are surely new from the rest, and rises to them. A nil highWater knows of none.
func (h highWater) split(rows []encodedRow) (fresh, rest []encodedRow) {
	if h == nil {
		return nil, rows
	}
	fresh = rows[:0]
	for _, row := range rows {
		if highest, found := h[row.Key]; !found || row.number > highest {
			fresh, h[row.Key] = append(fresh, row), row.number
		} else {
			rest = append(rest, row)
		}
	}
	return fresh, rest
}

func (l *layout) copyRows(ctx context.Context, tx pgx.Tx, in stage, rows []encodedRow) error {
	if len(rows) == 0 {
		return nil
	}
	columns := slices.Concat([]string{"tenant", "queue", "number", "revision", "final"}, l.columns, []string{"body"})
	values := make([]any, 0, len(columns))
	_, err := tx.CopyFrom(ctx, pgx.Identifier{string(in), l.name}, columns, pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) {
		row := rows[i]
		values = append(values[:0], row.Tenant, row.Name, int64(row.number), int64(row.revision), row.final)
		for _, cell := range row.searched {
			values = append(values, cell)
		}
		return append(values, row.body), nil
	}))
	return err
}
