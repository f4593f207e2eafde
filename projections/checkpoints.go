package projections

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/eventstore"
)

// mark is how far into the log a table is.
type mark struct {
	position eventstore.Position
	// event is the one at position, and events counts all up to it.
	event  uuid.UUID
	events int64
}

// checkpoint is a table's row in projection_checkpoints.
type checkpoint struct {
	mark
	version int
	shape   string
	// present is false when the table itself has been dropped.
	present bool
}

type tableKey struct {
	name string
	in   stage
}

func readCheckpoints(ctx context.Context, pool *pgxpool.Pool) (map[tableKey]checkpoint, error) {
	found, _ := pool.Query(ctx, `
		SELECT projection, stage, version, shape, position, coalesce(event_id, $1), events,
			to_regclass(format('%I.%I', stage, projection)) IS NOT NULL
		FROM projection_checkpoints`, uuid.Nil)
	checkpoints := map[tableKey]checkpoint{}
	var key tableKey
	var c checkpoint
	var position string
	_, err := pgx.ForEachRow(found, []any{&key.name, &key.in, &c.version, &c.shape, &position, &c.event, &c.events, &c.present}, func() (err error) {
		c.position, err = eventstore.ParsePosition(position)
		checkpoints[key] = c
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the projections' checkpoints: %w", err)
	}
	return checkpoints, nil
}

// fits reports whether this release can write to the table.
func (c checkpoint) fits(l *layout) bool { return c.present && c.shape == l.shape() }

// isCurrent reports whether this release would have written the same rows.
func (c checkpoint) isCurrent(l *layout) bool { return c.fits(l) && c.version == l.version }

var errCheckpointMoved = errors.New("a checkpoint was moved by another hand")

// moveCheckpoints is a compare-and-swap, so that a second projector fails instead of applying events twice.
func moveCheckpoints(batch *pgx.Batch, in stage, from map[string]mark, to mark) {
	var names, positions []string
	for name, old := range from {
		names, positions = append(names, name), append(positions, old.position.String())
	}
	batch.Queue(`
		UPDATE projection_checkpoints SET position = $2, event_id = $3, events = $4
		WHERE stage = $1 AND (projection, position) IN (SELECT * FROM unnest($5::text[], $6::text[]))`,
		in, to.position.String(), to.event, to.events, names, positions,
	).Exec(movedExactly(len(names)))
}

func movedExactly(checkpoints int) func(pgconn.CommandTag) error {
	return func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() != int64(checkpoints) {
			return errCheckpointMoved
		}
		return nil
	}
}

// changeTables runs schema changes in one transaction, one process at a time.
func changeTables(ctx context.Context, pool *pgxpool.Pool, change func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, fmt.Sprintf(`
			SELECT pg_advisory_xact_lock(hashtextextended('interlock read models', 0));
			CREATE SCHEMA IF NOT EXISTS %s; CREATE SCHEMA IF NOT EXISTS %s`, live, staging))
		if err != nil {
			return err
		}
		return change(tx)
	})
}

// stageTables starts a rebuild of each projection, in an empty table.
func stageTables(ctx context.Context, pool *pgxpool.Pool, rebuilt []projection) error {
	return changeTables(ctx, pool, func(tx pgx.Tx) error {
		for _, p := range rebuilt {
			l := p.frame()
			if _, err := tx.Exec(ctx, "DROP TABLE IF EXISTS "+l.qualified(staging)+";"+l.createTable(staging)); err != nil {
				return fmt.Errorf("create a new table for %s: %w", l.name, err)
			}
			_, err := tx.Exec(ctx, `
				INSERT INTO projection_checkpoints (projection, stage, version, shape, position, events) VALUES ($1, $2, $3, $4, $5, 0)
				ON CONFLICT (projection, stage) DO UPDATE SET version = $3, shape = $4, position = $5, event_id = NULL, events = 0`,
				l.name, staging, l.version, l.shape(), eventstore.Start.String())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func indexTables(ctx context.Context, pool *pgxpool.Pool, rebuilt []projection) error {
	for _, p := range rebuilt {
		if _, err := pool.Exec(ctx, p.frame().createIndexes(staging)); err != nil {
			return fmt.Errorf("index the new table of %s: %w", p.frame().name, err)
		}
	}
	return analyzeTables(ctx, pool, staging, rebuilt)
}

func analyzeTables(ctx context.Context, pool *pgxpool.Pool, in stage, projections []projection) error {
	tables := make([]string, len(projections))
	for i, p := range projections {
		tables[i] = p.frame().qualified(in)
	}
	if _, err := pool.Exec(ctx, "ANALYZE "+strings.Join(tables, ", ")); err != nil {
		return fmt.Errorf("analyze the read models: %w", err)
	}
	return nil
}

// switchTables puts rebuilt tables in the place of the live ones, all at once. It fails if another projector has
// started one of them afresh, or has taken a live one further.
func switchTables(ctx context.Context, pool *pgxpool.Pool, rebuilt []projection, reached map[string]mark) error {
	return changeTables(ctx, pool, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		// Queries line up behind a waiting DROP, so a long reader such as pg_dump must make it give way.
		batch.Queue("SET LOCAL lock_timeout = '200ms'")
		for _, p := range rebuilt {
			l := p.frame()
			position := reached[l.name].position.String()
			batch.Queue(`DELETE FROM projection_checkpoints WHERE projection = $1 AND stage = $2 AND position COLLATE "C" <= $3`, l.name, live, position)
			batch.Queue(`
				UPDATE projection_checkpoints SET stage = $2 WHERE projection = $1 AND position = $3
					AND NOT EXISTS (SELECT FROM projection_checkpoints WHERE projection = $1 AND stage = $2)`, l.name, live, position,
			).Exec(movedExactly(1))
			batch.Queue("DROP TABLE IF EXISTS " + l.qualified(live))
			batch.Queue(fmt.Sprintf("ALTER TABLE %s SET SCHEMA %s", l.qualified(staging), live))
		}
		return tx.SendBatch(ctx, batch).Close()
	})
}

// Discard drops every read model. A Projector then builds them again from the log.
func Discard(ctx context.Context, pool *pgxpool.Pool) error {
	return changeTables(ctx, pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, fmt.Sprintf("DROP SCHEMA %s, %s CASCADE; DELETE FROM projection_checkpoints", live, staging))
		return err
	})
}
