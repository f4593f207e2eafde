package projections

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
)

// stage is the schema that a table is in.
type stage string

const (
	live    stage = "read_models"
	staging stage = "read_models_next"
)

// step is one event of a queue, with the state that it led to.
type step struct {
	event.Event
	state    *queue.State
	revision eventstore.Revision
	position eventstore.Position
}

// layout is a projection's table. Every one has the same frame:
//
//	tenant, queue  whose row it is
//	number         which of the queue's rows, and their order; the summary, with one row a queue, has none
//	revision       the event that last changed it
//	final          whether it can never change again
//	body           the value, as JSON
//
// and between the last two, text columns to search by.
type layout struct {
	name string
	// version is raised whenever the same events would give other rows. The table is then rebuilt at the next start.
	version int
	single  bool
	columns []string
	// indexes are the part of CREATE INDEX after the table's name.
	indexes []string
	// appends makes a written body, a JSON array, extend the stored one instead of replacing it.
	appends bool
}

// projection is a table without its row type.
type projection interface {
	frame() *layout
	newBuffer() buffer
}

// buffer gathers a batch's changes, so that a row which changes many times is written once.
type buffer interface {
	add(step)
	encode() (rows, error)
}

// table is a projection whose bodies are T.
type table[T any] struct {
	layout
	// changed passes on the values that an event changed.
	changed func(step, func(T))
	// merge, unless nil, combines two changes of one row. Otherwise the later one stands.
	merge    func(earlier, later T) T
	identify func(T) (number int, final bool)
	search   func(T) []string
	// body, unless nil, is what to store instead of the value itself.
	body func(T) ([]byte, error)
	// current passes on the values that a state holds, which are those that are not final.
	current func(queue.State, func(T))
}

func (l *layout) frame() *layout { return l }

func (l *layout) qualified(in stage) string { return string(in) + "." + l.name }

func (l *layout) keyColumns() string {
	if l.single {
		return "tenant, queue"
	}
	return "tenant, queue, number"
}

func (l *layout) createTable(in stage) string {
	columns := `tenant text COLLATE "C" NOT NULL, queue text COLLATE "C" NOT NULL, `
	if !l.single {
		columns += "number bigint NOT NULL, "
	}
	columns += "revision bigint NOT NULL, final boolean NOT NULL, "
	for _, column := range l.columns {
		columns += column + ` text COLLATE "C" NOT NULL, `
	}
	return fmt.Sprintf("CREATE TABLE %s (%sbody json NOT NULL, PRIMARY KEY (%s));", l.qualified(in), columns, l.keyColumns())
}

// createIndexes is run once a rebuild has filled the table, which is much faster than keeping them up meanwhile.
func (l *layout) createIndexes(in stage) string {
	var statements strings.Builder
	for i, index := range l.indexes {
		fmt.Fprintf(&statements, "CREATE INDEX IF NOT EXISTS %s_%d ON %s %s;", l.name, i+1, l.qualified(in), index)
	}
	return statements.String()
}

// shape changes when rows written by this release would not fit a table made by another.
func (l *layout) shape() string {
	sum := sha256.Sum256([]byte(l.createTable(live)))
	return hex.EncodeToString(sum[:8])
}

// unnest selects rows from the arrays of rows.arguments, which start at parameter $first.
func (l *layout) unnest(first int) string {
	types := slices.Concat([]string{"text", "text", "bigint", "bigint", "boolean"}, slices.Repeat([]string{"text"}, len(l.columns)+1))
	for i, name := range types {
		types[i] = fmt.Sprintf("$%d::%s[]", first+i, name)
	}
	rest := strings.Join(slices.Concat([]string{"revision", "final"}, l.columns), ", ")
	return fmt.Sprintf("SELECT %s, %s, body::json FROM unnest(%s) AS given (tenant, queue, number, %[2]s, body)",
		l.keyColumns(), rest, strings.Join(types, ", "))
}

func (l *layout) upsert(in stage) string {
	assignments := "body = excluded.body"
	if l.appends {
		assignments = "body = (left(old.body::text, -1) || ',' || substr(excluded.body::text, 2))::json"
	}
	for _, column := range slices.Concat([]string{"revision", "final"}, l.columns) {
		assignments += fmt.Sprintf(", %s = excluded.%[1]s", column)
	}
	return fmt.Sprintf("INSERT INTO %s AS old %s ON CONFLICT (%s) DO UPDATE SET %s", l.qualified(in), l.unnest(1), l.keyColumns(), assignments)
}

// rows are values in columns, as unnest takes them.
type rows struct {
	tenants, queues    []string
	numbers, revisions []int64
	finals             []bool
	searched           [][]string
	bodies             [][]byte
}

func (r rows) arguments() []any {
	arguments := []any{r.tenants, r.queues, r.numbers, r.revisions, r.finals}
	for _, column := range r.searched {
		arguments = append(arguments, column)
	}
	return append(arguments, r.bodies)
}

type rowKey struct {
	queue.Key
	number int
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
}

func (t *table[T]) newBuffer() buffer { return t.buffer() }

func (t *table[T]) buffer() *tableBuffer[T] {
	return &tableBuffer[T]{table: t, places: map[rowKey]int{}}
}

func (b *tableBuffer[T]) add(s step) {
	b.changed(s, func(value T) { b.put(s.state.Key, s.revision, value) })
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

func (b *tableBuffer[T]) encode() (rows, error) {
	encoded := rows{searched: make([][]string, len(b.columns))}
	marshal := b.body
	if marshal == nil {
		marshal = func(value T) ([]byte, error) { return json.Marshal(value) }
	}
	for _, row := range b.pending {
		body, err := marshal(row.value)
		if err != nil {
			return rows{}, fmt.Errorf("encode a row of %s: %w", b.name, err)
		}
		_, final := b.identify(row.value)
		encoded.tenants, encoded.queues = append(encoded.tenants, row.Tenant), append(encoded.queues, row.Name)
		encoded.numbers, encoded.revisions = append(encoded.numbers, int64(row.number)), append(encoded.revisions, int64(row.revision))
		encoded.finals, encoded.bodies = append(encoded.finals, final), append(encoded.bodies, body)
		if b.search != nil {
			for i, cell := range b.search(row.value) {
				encoded.searched[i] = append(encoded.searched[i], cell)
			}
		}
	}
	return encoded, nil
}
