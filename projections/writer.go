package projections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

// writer folds events into the tables of one stage. They share one fold and one transaction, and each skips
// the events that it already has.
type writer struct {
	pool         *pgxpool.Pool
	in           stage
	projections  []projection
	states       *states
	repositories *versions[repository.State]
	// written is each table's stored mark. folded is the mark of the last event folded, which may be ahead.
	written map[string]mark
	folded  mark
	// highest is empty except in a rebuild.
	highest map[string]highWater
}

func newWriter(pool *pgxpool.Pool, in stage, projections []projection, checkpoints map[tableKey]checkpoint, states *states) *writer {
	w := &writer{pool: pool, in: in, projections: projections, states: states, written: map[string]mark{}, highest: map[string]highWater{}}
	w.repositories = newRepositoryVersions(states.loader)
	for i, p := range projections {
		at := checkpoints[tableKey{p.frame().name, in}].mark
		w.written[p.frame().name] = at
		if i == 0 || at.position.Compare(w.folded.position) < 0 {
			w.folded = at
		}
	}
	return w
}

// stopError ends one projection, or all of a writer's, until someone has mended the cause.
type stopError struct {
	// projection is empty for all.
	projection string
	cause      error
}

func (e *stopError) Error() string { return e.cause.Error() }

// opened is a batch of whole appends. entries has the events of queues and repositories among them, decoded.
type opened struct {
	events  []eventstore.Recorded
	entries []foldEntry
}

// open decodes a batch as far as it can: up to the append of the first event that cannot be read.
func (w *writer) open(events []eventstore.Recorded) (opened, error) {
	batch := opened{events, make([]foldEntry, 0, len(events))}
	for _, stored := range events {
		var entry foldEntry
		var err error
		switch {
		case strings.HasPrefix(stored.Stream, queue.StreamPrefix):
			entry, err = w.states.loader.Open(stored)
		case strings.HasPrefix(stored.Stream, repository.StreamPrefix):
			entry, err = w.repositories.loader.Open(stored)
		default:
			continue
		}
		if err != nil {
			return batch.before(stored.Position), &stopError{cause: err}
		}
		batch.entries = append(batch.entries, entry)
	}
	return batch, nil
}

// before cuts the batch short at the start of the append that holds a position.
func (b opened) before(position eventstore.Position) opened {
	end := slices.IndexFunc(b.events, func(stored eventstore.Recorded) bool { return stored.Position == position })
	for end > 0 && b.events[end-1].LeavesAppendOpen() {
		end--
	}
	cut := b.events[end].Position
	return opened{b.events[:end], slices.DeleteFunc(b.entries, func(entry foldEntry) bool { return entry.Position.Compare(cut) >= 0 })}
}

// change is what a batch does to the tables.
type change struct {
	// rows go with the writer's projections.
	rows    [][]encodedRow
	reached mark
}

// fold turns a batch into a change. With an event that cannot be folded, it also returns the change up to there.
func (w *writer) fold(ctx context.Context, batch opened, skip map[string]mark) (*change, error) {
	if len(batch.events) == 0 {
		return nil, nil
	}
	last := batch.events[len(batch.events)-1]
	folded := &change{reached: mark{last.Position, last.ID, w.folded.events + int64(len(batch.events))}}
	buffers, starts := make([]buffer, len(w.projections)), make([]eventstore.Position, len(w.projections))
	for i, p := range w.projections {
		buffers[i], starts[i] = p.newBuffer(), skip[p.frame().name].position
	}
	reached := reachedVersions{map[string]*queueVersion{}, map[string]*aggregate.Version[repository.State]{}}
	for _, entry := range batch.entries {
		next, err := w.advance(ctx, reached, entry)
		if isUnfoldable(err) {
			sound, earlier := w.fold(ctx, batch.before(entry.Position), skip)
			return sound, cmp.Or[error](earlier, &stopError{cause: err})
		} else if err != nil {
			return nil, err
		}
		for i, buffer := range buffers {
			if entry.Position.Compare(starts[i]) > 0 {
				buffer.add(next)
			}
		}
	}
	for i, buffer := range buffers {
		rows, err := buffer.encode()
		if err != nil {
			return nil, &stopError{w.projections[i].frame().name, err}
		}
		folded.rows = append(folded.rows, rows)
	}
	for stream, version := range reached.queues {
		w.states.keep(stream, version)
	}
	for stream, version := range reached.repositories {
		w.repositories.keep(stream, version)
	}
	w.folded = folded.reached
	return folded, nil
}

// reachedVersions are those of the streams in one batch.
type reachedVersions struct {
	queues       map[string]*queueVersion
	repositories map[string]*aggregate.Version[repository.State]
}

func (w *writer) advance(ctx context.Context, reached reachedVersions, entry foldEntry) (step, error) {
	next := step{Event: entry.Value, revision: entry.Revision}
	if strings.HasPrefix(entry.Stream, repository.StreamPrefix) {
		version, err := w.repositories.advance(ctx, reached.repositories, entry)
		if err == nil {
			next.repository = &version.State
		}
		return next, err
	}
	version, err := w.states.advance(ctx, reached.queues, entry)
	if err == nil {
		next.state = &version.State
	}
	return next, err
}

// write stores a change and moves the checkpoints, in one transaction. After an error the writer is of no more use.
func (w *writer) write(ctx context.Context, folded *change) error {
	if folded == nil {
		return nil
	}
	behind := maps.Clone(w.written)
	maps.DeleteFunc(behind, func(_ string, at mark) bool { return at.position.Compare(folded.reached.position) >= 0 })
	// The checkpoints move first, so that a second projector fails there, and not on rows that look like its fault.
	batch, fresh := &pgx.Batch{}, make([][]encodedRow, len(w.projections))
	moveCheckpoints(batch, w.in, behind, folded.reached)
	for i, p := range w.projections {
		l := p.frame()
		var rest []encodedRow
		if fresh[i], rest = w.highest[l.name].split(folded.rows[i]); len(rest) > 0 {
			batch.Queue(l.upsert(w.in), l.arguments(rest)...).Fn = func(results pgx.BatchResults) error {
				_, err := results.Exec()
				return blame(l.name, err)
			}
		}
	}
	err := pgx.BeginFunc(ctx, w.pool, func(tx pgx.Tx) error {
		err := tx.SendBatch(ctx, batch).Close()
		for i := 0; err == nil && i < len(fresh); i++ {
			l := w.projections[i].frame()
			err = blame(l.name, l.copyRows(ctx, tx, w.in, fresh[i]))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("write the read models: %w", err)
	}
	for name := range behind {
		w.written[name] = folded.reached
	}
	return nil
}

// blame stops a projection whose rows Postgres will never take. Any other failure may pass.
func blame(projection string, err error) error {
	const dataException, constraintViolation, overLimit = "22", "23", "54"
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains([]string{dataException, constraintViolation, overLimit}, refused.Code[:2]) {
		return &stopError{projection, err}
	}
	return err
}

// apply opens, folds and writes one batch.
func (w *writer) apply(ctx context.Context, events []eventstore.Recorded) error {
	batch, openErr := w.open(events)
	folded, foldErr := w.fold(ctx, batch, w.written)
	return cmp.Or(w.write(ctx, folded), foldErr, openErr)
}
