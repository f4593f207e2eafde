package projections

import (
	"fmt"

	"github.com/goccy/go-json"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
)

type rowKey struct {
	queue.Key
	number int
}

// encodedRow is a row as Postgres takes it.
type encodedRow struct {
	rowKey
	revision eventstore.Revision
	final    bool
	searched []string
	body     []byte
}

// arguments turns rows into the arrays that layout.unnest takes.
func (l *layout) arguments(rows []encodedRow) []any {
	arguments := []any{
		cells(rows, func(row encodedRow) string { return row.Tenant }),
		cells(rows, func(row encodedRow) string { return row.Name }),
		cells(rows, func(row encodedRow) int64 { return int64(row.number) }),
		cells(rows, func(row encodedRow) int64 { return int64(row.revision) }),
		cells(rows, func(row encodedRow) bool { return row.final }),
	}
	for i := range l.columns {
		arguments = append(arguments, cells(rows, func(row encodedRow) string { return row.searched[i] }))
	}
	return append(arguments, cells(rows, func(row encodedRow) []byte { return row.body }))
}

func cells[T any](rows []encodedRow, of func(encodedRow) T) []T {
	column := make([]T, len(rows))
	for i, row := range rows {
		column[i] = of(row)
	}
	return column
}

// buffer gathers a batch's changes, so that a row which changes many times is written once.
type buffer interface {
	add(step)
	encode() ([]encodedRow, error)
}

type pendingRow[T any] struct {
	rowKey
	revision eventstore.Revision
	value    T
}

type tableBuffer[T any] struct {
	*table[T]
	pending []pendingRow[T]
	places  map[rowKey]int
	// adding is the step being added. It spares a closure for each event and table.
	adding step
	pass   func(T)
}

func (t *table[T]) newBuffer() buffer { return t.buffer() }

func (t *table[T]) buffer() *tableBuffer[T] {
	b := &tableBuffer[T]{table: t, places: map[rowKey]int{}}
	b.pass = func(value T) { b.put(b.adding.state.Key, b.adding.revision, value) }
	if t.ofRepository {
		b.pass = func(value T) { b.put(t.owner(b.adding, value), b.adding.revision, value) }
	}
	return b
}

func (b *tableBuffer[T]) add(s step) {
	if b.ofRepository == (s.repository != nil) {
		b.adding = s
		b.changed(s, b.pass)
	}
}

func (b *tableBuffer[T]) put(key queue.Key, revision eventstore.Revision, value T) {
	number, _ := b.identify(value)
	row := pendingRow[T]{rowKey{key, number}, revision, value}
	place, found := b.places[row.rowKey]
	if !found {
		b.places[row.rowKey] = len(b.pending)
		b.pending = append(b.pending, row)
		return
	}
	if b.merge != nil {
		row.value = b.merge(b.pending[place].value, value)
	}
	b.pending[place] = row
}

func (b *tableBuffer[T]) encode() ([]encodedRow, error) {
	marshal := b.body
	if marshal == nil {
		marshal = func(value T) ([]byte, error) { return json.Marshal(value) }
	}
	encoded := make([]encodedRow, len(b.pending))
	for i, row := range b.pending {
		body, err := marshal(row.value)
		if err != nil {
			return nil, fmt.Errorf("encode a row of %s: %w", b.name, err)
		}
		encoded[i] = encodedRow{rowKey: row.rowKey, revision: row.revision, body: body}
		if _, encoded[i].final = b.identify(row.value); b.search != nil {
			encoded[i].searched = b.search(row.value)
		}
	}
	return encoded, nil
}
