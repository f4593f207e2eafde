package projections

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/goccy/go-json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
)

// query is a WHERE clause under construction. Whatever a caller supplies goes in as a parameter.
type query struct {
	view       View
	conditions []string
	arguments  []any
}

// newQuery is confined to the view's tenant, and to its queue if it names one.
func newQuery(view View) *query {
	q := &query{view: view}
	q.where("tenant = ?", view.Tenant)
	if view.Name != "" {
		q.where("queue = ?", view.Name)
	}
	return q
}

// readableBy is confined to the queues that a caller may read, and to the named one unless the name is empty.
func readableBy(caller access.Caller, name string) *query {
	q := newQuery(View{Key: queue.Key{Tenant: caller.Tenant, Name: name}})
	if !caller.Can(access.Read) {
		q.where("queue = ANY(?)", caller.Queues(access.Read))
	}
	return q
}

func (q *query) parameter(value any) string {
	if typed, ok := value.(string); ok {
		// Postgres text cannot hold these, and no row does, so they become a character that matches nothing.
		value = strings.ToValidUTF8(strings.ReplaceAll(typed, "\x00", "\ufffd"), "\ufffd")
	}
	q.arguments = append(q.arguments, value)
	return fmt.Sprintf("$%d", len(q.arguments))
}

// where adds a condition, whose question marks stand for values.
func (q *query) where(condition string, values ...any) *query {
	for _, value := range values {
		condition = strings.Replace(condition, "?", q.parameter(value), 1)
	}
	q.conditions = append(q.conditions, "("+condition+")")
	return q
}

// whereFinal is spelt out and has no parameter, so that the planner can use an index of live rows.
func (q *query) whereFinal(final bool) *query {
	if final {
		return q.where("final")
	}
	return q.where("NOT final")
}

// startsWith is written as a range, which an index can serve whatever the parameter.
func (q *query) startsWith(prefix string, columns ...string) *query {
	from, to := q.parameter(prefix), q.parameter(prefix+"\U0010ffff")
	ranges := make([]string, len(columns))
	for i, column := range columns {
		ranges[i] = fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", column, from, to)
	}
	return q.where(strings.Join(ranges, " OR "))
}

// Row is a value and its place.
type Row[T any] struct {
	Queue  queue.Key
	Number int
	Value  T
}

// source is the table as the query's view sees it. A final row never changes, so the table as it stood is the rows
// that were final by then, and the values that the state of that moment still held.
func source[T any](t *table[T], q *query) (string, error) {
	moment := q.view.moment
	if moment == nil {
		return t.qualified(live), nil
	}
	held := t.buffer()
	if t.current != nil {
		t.current(moment.State, func(value T) { held.put(moment.State.Key, moment.Tip.Revision, value) })
	}
	encoded, err := held.encode()
	revision, first := q.parameter(int64(moment.Tip.Revision)), len(q.arguments)+1
	q.arguments = append(q.arguments, t.arguments(encoded)...)
	return fmt.Sprintf("(SELECT * FROM %s WHERE final AND revision <= %s UNION ALL %s) AS moment", t.qualified(live), revision, t.unnest(first)), err
}

// read runs a query. selected is a JSON expression, and tail may order and limit the rows.
func read[V, T any](ctx context.Context, r Reader, t *table[T], q *query, selected, tail string) ([]Row[V], error) {
	if err := r.require(ctx, t.name, q.view); err != nil {
		return nil, err
	}
	from, err := source(t, q)
	if err != nil {
		return nil, err
	}
	number := "number"
	if t.single {
		number = "0"
	}
	sql := fmt.Sprintf("SELECT queue, %s, %s FROM %s WHERE %s %s", number, selected, from, strings.Join(q.conditions, " AND "), tail)
	found, _ := r.ports.Pool.Query(ctx, sql, q.arguments...)
	values, err := pgx.CollectRows(found, func(row pgx.CollectableRow) (Row[V], error) {
		decoded := Row[V]{Queue: queue.Key{Tenant: q.view.Tenant}}
		var body []byte
		if err := row.Scan(&decoded.Queue.Name, &decoded.Number, &body); err != nil {
			return decoded, err
		}
		return decoded, json.Unmarshal(body, &decoded.Value)
	})
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == undefinedTable {
		r.Resurvey()
		return nil, beingBuilt(t.name).Because(err)
	}
	return values, unavailable(err)
}

const undefinedTable = "42P01"

// unavailable gives an outage its code, and leaves other errors as they are.
func unavailable(err error) error {
	if errors.Is(err, eventstore.ErrUnavailable) {
		return fault.New(fault.Unavailable, "the event log cannot be reached").Try("repeat the request in a moment").Because(err)
	}
	const connectionException, operatorIntervention = "08", "57"
	refused, answered := errors.AsType[*pgconn.PgError](err)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	_, broken := errors.AsType[*net.OpError](err)
	if fault.CodeOf(err) == fault.Internal && (unreachable || broken || errors.Is(err, io.ErrUnexpectedEOF) ||
		answered && (refused.Code[:2] == connectionException || refused.Code[:2] == operatorIntervention)) {
		return fault.New(fault.Unavailable, "the database cannot be reached").Try("repeat the request in a moment").Because(err)
	}
	return err
}

func texts[T ~string](values []T) []string {
	converted := make([]string, len(values))
	for i, value := range values {
		converted[i] = string(value)
	}
	return converted
}
