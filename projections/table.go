package projections

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/eventstore"
)

// stage is the schema that a table is in.
type stage string

const (
	live    stage = "read_models"
	staging stage = "read_models_next"
)

// step is one event of a queue or of a repository, with the state that it led to.
type step struct {
	event.Event
	// state is overwritten by the queue's next event, so only a row that every event changes may keep the pointer.
	state *queue.State
	// repository takes its place for the tables that are ofRepository.
	repository *repository.State
	revision   eventstore.Revision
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
	// ofRepository is true for a table that is filled from the events of repositories, and not those of queues.
	ofRepository bool
	columns      []string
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

// table is a projection whose bodies are T.
type table[T any] struct {
	layout
	// changed passes on the values that an event changed.
	changed func(step, func(T))
	// owner says whose row a value of a repository is.
	owner func(step, T) queue.Key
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

// shape changes when this release would make the table or its indexes otherwise than another did.
func (l *layout) shape() string {
	sum := sha256.Sum256([]byte(l.createTable(live) + l.createIndexes(live)))
	return hex.EncodeToString(sum[:8])
}

// unnest selects rows from the arrays of layout.arguments, which start at parameter $first.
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
