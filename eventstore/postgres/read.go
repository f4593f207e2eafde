package postgres

import (
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/internal/cursor"
)

// A page ends with the event that reaches either bound.
const (
	pageEventsMax = 4096
	pageBytesMax  = 4 << 20
)

const columns = "position, revision, id, stream, type, data, metadata"

var (
	logPage    = pageQuery("position >= $1", "position")
	backPage   = pageQuery("position <= $1", "position DESC")
	streamPage = pageQuery("stream = $1 AND revision > $2", "revision")
)

// pageQuery sums sizes without fetching large values, whose length is stored beside the row.
func pageQuery(condition, order string) string {
	const size = "octet_length(data) + octet_length(metadata)"
	return fmt.Sprintf(`SELECT %[1]s FROM (
			SELECT %[1]s, sum(%[2]s) OVER (ORDER BY %[4]s ROWS UNBOUNDED PRECEDING) - (%[2]s) AS bytes_before
			FROM events WHERE %[3]s ORDER BY %[4]s LIMIT %[5]d
		) page WHERE bytes_before < %[6]d ORDER BY %[4]s`, columns, size, condition, order, pageEventsMax, pageBytesMax)
}

type page struct {
	events []eventstore.Recorded
	// full means that a bound ended the page, so more may follow.
	full bool
}

// ReadStream implements eventstore.Log.
func (l *Log) ReadStream(ctx context.Context, stream string, after eventstore.Revision) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		if eventstore.CheckStream(stream) != nil {
			return
		}
		last := after
		yieldPages(ctx, yield, func() (page, error) {
			next, err := l.readPage(ctx, "read "+stream, streamPage, stream, int64(last))
			if len(next.events) > 0 {
				last = next.events[len(next.events)-1].Revision
			}
			return next, err
		})
	}
}

// ReadAll implements eventstore.Log.
func (l *Log) ReadAll(ctx context.Context, after eventstore.Position) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		place := cursor.After(after)
		yieldPages(ctx, yield, func() (page, error) {
			next, err := l.readPageAfter(ctx, place)
			if len(next.events) > 0 {
				place.Advance(next.events[len(next.events)-1])
			}
			return next, err
		})
	}
}

// ReadBack implements eventstore.Log.
func (l *Log) ReadBack(ctx context.Context, before eventstore.Position) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		newest := rowOf(before) - 1
		if before == eventstore.Start {
			newest = math.MaxInt64
		}
		yieldPages(ctx, yield, func() (page, error) {
			next, err := l.readPage(ctx, "read the log", backPage, newest)
			if len(next.events) > 0 {
				newest = rowOf(next.events[len(next.events)-1].Position) - 1
			}
			return next, err
		})
	}
}

// Head implements eventstore.Log.
func (l *Log) Head(ctx context.Context) (eventstore.Position, error) {
	var head int64
	batch := newIndexedBatch()
	batch.Queue("SELECT coalesce((SELECT position FROM events ORDER BY position DESC LIMIT 1), 0)").
		QueryRow(func(row pgx.Row) error { return row.Scan(&head) })
	err := l.send(ctx, "read the head of the log", batch)
	return positionOf(head), err
}

// At implements eventstore.Log.
func (l *Log) At(ctx context.Context, position eventstore.Position) (eventstore.Recorded, bool, error) {
	found, err := l.readPage(ctx, "read the event at "+position.String(), "SELECT "+columns+" FROM events WHERE position = $1", rowOf(position))
	if len(found.events) == 0 || found.events[0].Position != position {
		return eventstore.Recorded{}, false, err
	}
	return found.events[0], true, nil
}

// yieldPages has each page in memory before it yields from it, so the loop body may use the pool.
func yieldPages(ctx context.Context, yield func(eventstore.Recorded, error) bool, fetch func() (page, error)) {
	for {
		next, err := fetch()
		if err != nil {
			yield(eventstore.Recorded{}, err)
			return
		}
		for _, event := range next.events {
			if err := ctx.Err(); err != nil {
				yield(eventstore.Recorded{}, fmt.Errorf("read the log: %w", err))
				return
			}
			if !yield(event, nil) {
				return
			}
		}
		if !next.full {
			return
		}
	}
}

// readPageAfter reads the cursor's own event too: the pool can reconnect to a restored database without any error.
func (l *Log) readPageAfter(ctx context.Context, place *cursor.Cursor) (page, error) {
	next, err := l.readPage(ctx, "read the log", logPage, rowOf(place.Position()))
	if err != nil || place.AtStart() {
		return next, err
	}
	var first eventstore.Recorded
	if len(next.events) > 0 {
		first, next.events = next.events[0], next.events[1:]
	}
	if err := place.Confirm(first); err != nil {
		return page{}, err
	}
	return next, nil
}

// newIndexedBatch makes its queries walk an index. A connection keeps the plan that it made when the table was small,
// and until the next ANALYZE that plan would sort the whole log for every page.
func newIndexedBatch() *pgx.Batch {
	batch := new(pgx.Batch)
	batch.Queue("SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true)")
	return batch
}

func (l *Log) readPage(ctx context.Context, action, query string, arguments ...any) (page, error) {
	var read page
	batch := newIndexedBatch()
	batch.Queue(query, arguments...).Query(func(rows pgx.Rows) (err error) {
		read, err = scanPage(rows)
		return err
	})
	if err := l.send(ctx, action, batch); err != nil {
		return page{}, err
	}
	return read, nil
}

func scanPage(rows pgx.Rows) (page, error) {
	defer rows.Close()
	var (
		events   []eventstore.Recorded
		event    eventstore.Recorded
		position int64
		size     int
	)
	for rows.Next() {
		err := rows.Scan(&position, (*int64)(&event.Revision), (*[16]byte)(&event.ID),
			&event.Stream, &event.Type, &event.Data, &event.Metadata)
		if err != nil {
			return page{}, err
		}
		event.Position = positionOf(position)
		events = append(events, event)
		size += len(event.Data) + len(event.Metadata)
	}
	return page{events: events, full: len(events) == pageEventsMax || size >= pageBytesMax}, rows.Err()
}

func positionOf(row int64) eventstore.Position {
	return eventstore.Position{Commit: uint64(row), Prepare: uint64(row)}
}

func rowOf(position eventstore.Position) int64 {
	return int64(min(position.Commit, math.MaxInt64))
}
