package esdb

import (
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/internal/cursor"
)

// A page ends with the event that reaches either bound.
const (
	pageEventsMax = 4096
	pageBytesMax  = 4 << 20
)

// pageScan continues a read from wherever the last one stopped, even if that one failed, and passes events to keep.
type pageScan func(ctx context.Context, client *esdb.Client, keep visitor) (ended bool, err error)

// ReadStream implements eventstore.Log.
func (l *Log) ReadStream(ctx context.Context, stream string, after eventstore.Revision) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		if eventstore.CheckStream(stream) != nil || after == math.MaxInt64 {
			return
		}
		last := max(after, eventstore.NoStream)
		l.yieldPages(ctx, "read "+stream, yield, func(ctx context.Context, client *esdb.Client, keep visitor) (bool, error) {
			return scanStream(ctx, client, stream, last+1, pageEventsMax, func(event eventstore.Recorded) bool {
				last = event.Revision
				return keep(event)
			})
		})
	}
}

// ReadAll implements eventstore.Log.
func (l *Log) ReadAll(ctx context.Context, after eventstore.Position) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		// place is at the last event of ours, and scanned at the last of anyone's.
		place, scanned := cursor.After(after), after
		l.yieldPages(ctx, "read the log", yield, func(ctx context.Context, client *esdb.Client, keep visitor) (bool, error) {
			if err := confirm(ctx, client, place); err != nil {
				return false, err
			}
			return scanAll(ctx, client, esdb.Forwards, allPosition(scanned), pageEventsMax, func(event eventstore.Recorded) bool {
				if event.Position.Compare(scanned) <= 0 {
					return true
				}
				if scanned = event.Position; !isOurs(event) {
					return true
				}
				place.Advance(event)
				return keep(event)
			})
		})
	}
}

// ReadBack implements eventstore.Log.
func (l *Log) ReadBack(ctx context.Context, before eventstore.Position) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		var from esdb.AllPosition = esdb.End{}
		if before != eventstore.Start {
			from = allPosition(before)
		}
		l.yieldPages(ctx, "read the log", yield, func(ctx context.Context, client *esdb.Client, keep visitor) (bool, error) {
			return scanAll(ctx, client, esdb.Backwards, from, pageEventsMax, func(event eventstore.Recorded) bool {
				from = allPosition(event.Position)
				return !isOurs(event) || keep(event)
			})
		})
	}
}

// At implements eventstore.Log.
func (l *Log) At(ctx context.Context, position eventstore.Position) (eventstore.Recorded, bool, error) {
	var event eventstore.Recorded
	err := l.call(ctx, "read the event at "+position.String(), func(ctx context.Context, client *esdb.Client) (err error) {
		event, err = eventAt(ctx, client, position)
		return err
	})
	if err != nil {
		return eventstore.Recorded{}, false, err
	}
	return event, event.Position != eventstore.Start, nil
}

// confirm guards against the server's habit of accepting a position beyond its end, and skipping all up to it.
func confirm(ctx context.Context, client *esdb.Client, place *cursor.Cursor) error {
	if place.AtStart() {
		return nil
	}
	event, err := eventAt(ctx, client, place.Position())
	if err != nil {
		return err
	}
	return place.Confirm(event)
}

// yieldPages has each page in memory before it yields from it, so the loop body holds no connection.
func (l *Log) yieldPages(ctx context.Context, action string, yield func(eventstore.Recorded, error) bool, next pageScan) {
	for ended := false; !ended; {
		var page []eventstore.Recorded
		size := 0
		err := l.call(ctx, action, func(ctx context.Context, client *esdb.Client) (err error) {
			ended, err = next(ctx, client, func(event eventstore.Recorded) bool {
				page, size = append(page, event), size+event.Size()
				return len(page) < pageEventsMax && size < pageBytesMax
			})
			return err
		})
		for _, event := range page {
			if ctx.Err() != nil {
				err = fmt.Errorf("%s: %w", action, ctx.Err())
				break
			}
			if !yield(event, nil) {
				return
			}
		}
		if err != nil {
			yield(eventstore.Recorded{}, err)
			return
		}
	}
}
