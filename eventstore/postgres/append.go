package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/interlock-mq/interlock/eventstore"
)

// A transaction takes no more appends once it has reached either bound.
const (
	groupAppendsMax = 256
	groupBytesMax   = 4 << 20
)

// An acknowledged event must survive a crash, whatever the server, role or URL sets. Only remote_apply is stronger.
const enforceDurability = `SELECT set_config('synchronous_commit', 'on', true)
	WHERE current_setting('synchronous_commit') NOT IN ('on', 'remote_apply')`

type pendingAppend struct {
	stream   string
	expected eventstore.Revision
	events   []eventstore.Event

	// position and err are set before done is closed.
	position eventstore.Position
	err      error
	done     chan struct{}
}

// Append implements eventstore.Log.
func (l *Log) Append(
	ctx context.Context, stream string, expected eventstore.Revision, events []eventstore.Event,
) (eventstore.Position, error) {
	if err := eventstore.CheckAppend(stream, expected, events); err != nil {
		return eventstore.Start, err
	}
	if err := ctx.Err(); err != nil {
		return eventstore.Start, fmt.Errorf("append to %s: %w", stream, err)
	}
	pending := &pendingAppend{stream: stream, expected: expected, events: events, done: make(chan struct{})}
	for queue := l.appends; ; {
		select {
		case queue <- pending:
			queue = nil
		case <-pending.done:
			return pending.position, pending.err
		case <-ctx.Done():
			return eventstore.Start, fmt.Errorf("append to %s: %w", stream, ctx.Err())
		case <-l.closed:
			return eventstore.Start, fmt.Errorf("append to %s: %w", stream, eventstore.ErrClosed)
		}
	}
}

// AppendInOrder makes several appends, of any streams, in one transaction of their own. It is for loading a history.
// It returns the first failure; a conflict does not hold back the other appends.
func (l *Log) AppendInOrder(ctx context.Context, appends []eventstore.Append) error {
	group := make([]*pendingAppend, len(appends))
	for i, next := range appends {
		if err := eventstore.CheckAppend(next.Stream, next.Expected, next.Events); err != nil {
			return err
		}
		group[i] = &pendingAppend{stream: next.Stream, expected: next.Expected, events: next.Events, done: make(chan struct{})}
	}
	if len(group) > 0 {
		l.commit(ctx, group)
	}
	for _, pending := range group {
		if pending.err != nil {
			return pending.err
		}
	}
	return nil
}

// writeGroups commits under the log's own context, so that one caller's cancellation cannot fail another's append.
func (l *Log) writeGroups(ctx context.Context) {
	for {
		select {
		case first := <-l.appends:
			l.commit(ctx, l.gatherWaiting(first))
		case <-ctx.Done():
			return
		}
	}
}

// gatherWaiting never waits for company: a lone append goes at once.
func (l *Log) gatherWaiting(first *pendingAppend) []*pendingAppend {
	group, size := []*pendingAppend{first}, eventstore.TotalSize(first.events)
	for len(group) < groupAppendsMax && size < groupBytesMax {
		select {
		case next := <-l.appends:
			group, size = append(group, next), size+eventstore.TotalSize(next.events)
		default:
			return group
		}
	}
	return group
}

// commit sends the whole transaction in one round trip, so the lock is never held while waiting for this process.
func (l *Log) commit(ctx context.Context, group []*pendingAppend) {
	var outcomes []pgtype.Int8
	var batch pgx.Batch
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(enforceDurability)
	queueAppends(&batch, group).QueryRow(func(row pgx.Row) error { return row.Scan(&outcomes) })
	batch.Queue("COMMIT")
	err := l.send(ctx, "append", &batch)

	var head int64
	for i, pending := range group {
		switch {
		case err != nil:
			pending.err = err
		case !outcomes[i].Valid:
			pending.err = fmt.Errorf("append to %s after revision %d: %w", pending.stream, pending.expected, eventstore.ErrConflict)
		default:
			pending.position = positionOf(outcomes[i].Int64)
			head = max(head, outcomes[i].Int64)
		}
		close(pending.done)
	}
	if head > 0 {
		l.growth.announce(head)
	}
}

func queueAppends(batch *pgx.Batch, group []*pendingAppend) *pgx.QueuedQuery {
	var (
		streams, types    []string
		expected          []int64
		counts            []int
		ids               []pgtype.UUID
		payloads, headers [][]byte
	)
	for _, pending := range group {
		streams = append(streams, pending.stream)
		expected = append(expected, int64(pending.expected))
		counts = append(counts, len(pending.events))
		for _, event := range pending.events {
			ids = append(ids, pgtype.UUID{Bytes: event.ID, Valid: true})
			types = append(types, event.Type)
			payloads = append(payloads, neverNull(event.Data))
			headers = append(headers, neverNull(event.Metadata))
		}
	}
	return batch.Queue("SELECT append_events($1, $2, $3, $4, $5, $6, $7)",
		streams, expected, counts, ids, types, payloads, headers)
}

func neverNull(bytes []byte) []byte {
	if bytes == nil {
		return []byte{}
	}
	return bytes
}
