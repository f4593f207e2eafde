package backup

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
)

// Every table that a migration makes is in one of these three. A test fails for one that is not.
var (
	// keptTables are backed up.
	keptTables = []string{"secrets", "webhook_cursors", "webhook_deliveries", "check_output"}
	// disposableTables are emptied by a restore. They are rebuilt from the log, or describe what was running.
	disposableTables = []string{"leases", "projection_checkpoints", "replicas", "sessions", "snapshots"}
	// The log is backed up through eventstore.Log, and the migrations' record is made by applying them.
	otherTables = []string{"events", "goose_db_version"}
)

// tableLine is a line of the tables' member: first the moment, then a table's name before its rows, and last the end.
type tableLine struct {
	Moment *Moment         `json:"moment,omitempty"`
	Table  string          `json:"table,omitempty"`
	Row    json.RawMessage `json:"row,omitempty"`
	End    bool            `json:"end,omitempty"`
}

// snapshotAttempts bounds the search for a moment between two appends.
const snapshotAttempts = 20

// DumpTables writes the tables as they stood at one moment, while they and the log may be in use.
func DumpTables(ctx context.Context, pool *pgxpool.Pool, log eventstore.Log, to io.Writer) error {
	for attempt, written := 1, false; !written; attempt++ {
		head, err := log.Head(ctx)
		if err != nil {
			return err
		}
		err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
			// The reader sets the pace, and this holds no lock that a replica could wait for.
			if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
				return err
			}
			moment := Moment{TakenAt: time.Now().UTC().Truncate(time.Second), Position: head}
			if err := tx.QueryRow(ctx, schemaQuery).Scan(&moment.Schema); err != nil {
				return fmt.Errorf("read the database's schema version: %w", err)
			}
			// A secret is stored before the event that names it, and deleted after the one that replaces it. The earlier
			// head therefore lacks none, unless one was replaced just now.
			if later, err := log.Head(ctx); err != nil || later != head && attempt < snapshotAttempts {
				return err
			}
			written = true
			return dump(ctx, tx, log, moment, to)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

const schemaQuery = `SELECT max(version_id) FROM goose_db_version`

func dump(ctx context.Context, tx pgx.Tx, log eventstore.Log, moment Moment, to io.Writer) error {
	if moment.Position == eventstore.Start {
		return fault.New(fault.FailedPrecondition, "the event log is empty, which a server's never is").
			Try("if the server is started with --eventstore-url, give that here too")
	}
	if err := requireOwnLog(ctx, tx, log); err != nil {
		return err
	}
	last, _, err := log.At(ctx, moment.Position)
	if err != nil {
		return err
	}
	moment.Stream, moment.Revision, moment.EventID = last.Stream, last.Revision, last.ID
	out := bufio.NewWriterSize(to, 64<<10)
	lines := json.NewEncoder(out)
	if err := lines.Encode(tableLine{Moment: &moment}); err != nil {
		return err
	}
	for _, table := range keptTables {
		if err := dumpTable(ctx, tx, table, lines); err != nil {
			return fmt.Errorf("read the table %s: %w", table, err)
		}
	}
	return errors.Join(lines.Encode(tableLine{End: true}), out.Flush())
}

// requireOwnLog keeps the log that a move has left behind from being backed up in place of the one in use.
func requireOwnLog(ctx context.Context, tx pgx.Tx, log eventstore.Log) error {
	var written, id string
	err := tx.QueryRow(ctx, `SELECT position, event_id::text FROM projection_checkpoints WHERE event_id IS NOT NULL ORDER BY events DESC LIMIT 1`).Scan(&written, &id)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the projections' checkpoints: %w", err)
	}
	position, err := eventstore.ParsePosition(written)
	if err != nil {
		return err
	}
	if event, _, err := log.At(ctx, position); err != nil || event.ID.String() == id {
		return err
	}
	return fault.New(fault.FailedPrecondition, "the database's read models were made from another event log than this one").
		Try("give the --eventstore-url that the server is started with, or none if it has none")
}

// dumpTable leaves out a column that the database counts by itself, and keeps its order instead.
func dumpTable(ctx context.Context, tx pgx.Tx, table string, lines *json.Encoder) error {
	var columns, order string
	err := tx.QueryRow(ctx, `
		SELECT coalesce(string_agg(quote_ident(attname), ', ' ORDER BY attnum) FILTER (WHERE attidentity = ''), ''),
			coalesce('ORDER BY ' || string_agg(quote_ident(attname), ', ') FILTER (WHERE attidentity <> ''), '')
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped`, table).Scan(&columns, &order)
	if err != nil || columns == "" {
		// The database of an earlier release may not have the table yet.
		return err
	}
	if err := lines.Encode(tableLine{Table: table}); err != nil {
		return err
	}
	var row []byte
	rows, _ := tx.Query(ctx, fmt.Sprintf(`SELECT row_to_json(kept)::text FROM (SELECT %s FROM %s %s) kept`, columns, table, order))
	_, err = pgx.ForEachRow(rows, []any{&row}, func() error { return lines.Encode(tableLine{Row: row}) })
	return err
}

// readTables visits every row, and fails unless it comes to the end.
func readTables(from io.Reader, visit func(table string, row json.RawMessage) error) (moment Moment, err error) {
	lines, table := json.NewDecoder(from), ""
	for {
		var line tableLine
		if err := lines.Decode(&line); err != nil {
			if fault.CodeOf(err) == fault.Internal && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
				return moment, fmt.Errorf("%w: its tables have no end", ErrDamaged)
			}
			return moment, err
		}
		switch {
		case line.Moment != nil:
			moment = *line.Moment
		case line.End:
			return moment, nil
		case line.Table != "":
			table = line.Table
		default:
			if err := visit(table, line.Row); err != nil {
				return moment, err
			}
		}
	}
}

// bytesPerInsert is about how much of a table is sent to the database at once.
const bytesPerInsert = 4 << 20

// loadTables replaces the content of every table but the log's, all or nothing.
func loadTables(ctx context.Context, pool *pgxpool.Pool, from io.Reader) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if err := emptyTables(ctx, tx); err != nil {
			return err
		}
		var waiting []json.RawMessage
		var into string
		size := 0
		flush := func() error {
			rows := waiting
			waiting, size = nil, 0
			return insert(ctx, tx, into, rows)
		}
		_, err := readTables(from, func(table string, row json.RawMessage) (err error) {
			if table != into || size > bytesPerInsert {
				err = flush()
			}
			into, waiting, size = table, append(waiting, row), size+len(row)
			return err
		})
		if err != nil {
			return err
		}
		return flush()
	})
}

func emptyTables(ctx context.Context, tx pgx.Tx) error {
	var present string
	err := tx.QueryRow(ctx, `SELECT string_agg(name, ', ') FROM unnest($1::text[]) AS name WHERE to_regclass(name) IS NOT NULL`,
		slices.Concat(keptTables, disposableTables)).Scan(&present)
	if err == nil {
		_, err = tx.Exec(ctx, "TRUNCATE "+present)
	}
	return err
}

// insert names only the columns that the rows have, so that one which a later release added takes its default.
func insert(ctx context.Context, tx pgx.Tx, table string, rows []json.RawMessage) error {
	if len(rows) == 0 {
		return nil
	}
	var first map[string]json.RawMessage
	if err := json.Unmarshal(rows[0], &first); err != nil {
		return err
	}
	var columns []string
	for column := range first {
		columns = append(columns, pgx.Identifier{column}.Sanitize())
	}
	encoded, err := json.Marshal(rows)
	if err == nil {
		_, err = tx.Exec(ctx, fmt.Sprintf(`INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM json_populate_recordset(NULL::%[1]s, $1::text::json)`,
			pgx.Identifier{table}.Sanitize(), strings.Join(columns, ", ")), string(encoded))
	}
	if err != nil {
		return fmt.Errorf("fill the table %s: %w", table, err)
	}
	return nil
}

// RequireUnused refuses a database that has rows which a restore would replace.
func RequireUnused(ctx context.Context, pool *pgxpool.Pool) error {
	for _, table := range keptTables {
		var used bool
		if err := pool.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+table+")").Scan(&used); err != nil {
			return fmt.Errorf("read the table %s: %w", table, err)
		}
		if used {
			return fault.New(fault.FailedPrecondition, "the database is in use: its table %s has rows, which a restore would replace", table).
				Try("restore into a new data folder, or into a new database with --database-url")
		}
	}
	return nil
}
