package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

// snapshotSpacing is how far apart the older snapshots of a stream are kept, for looking back in time.
const snapshotSpacing = 10_000

// Snapshots implements aggregate.Snapshots. The table may be emptied at any time.
type Snapshots struct{ pool *pgxpool.Pool }

// NewSnapshots keeps snapshots in a migrated database.
func NewSnapshots(pool *pgxpool.Pool) *Snapshots { return &Snapshots{pool} }

// Load returns the latest snapshot within a bound.
func (s *Snapshots) Load(ctx context.Context, format, stream string, within aggregate.Bound) (aggregate.Snapshot, bool, error) {
	snapshot := aggregate.Snapshot{Format: format, Stream: stream}
	var position string
	err := s.pool.QueryRow(ctx, `
		SELECT revision, position, made_at, data FROM snapshots
		WHERE format = $1 AND stream = $2 AND revision <= $3 AND position <= $4 AND made_at <= $5
		ORDER BY revision DESC LIMIT 1`,
		format, stream, within.Revision, within.Position.String(), within.Time,
	).Scan(&snapshot.Reached.Revision, &position, &snapshot.Reached.Time, &snapshot.Data)
	if errors.Is(err, pgx.ErrNoRows) {
		return snapshot, false, nil
	}
	if err == nil {
		snapshot.Reached.Position, err = eventstore.ParsePosition(position)
	}
	if err != nil {
		return snapshot, false, fmt.Errorf("load a snapshot of %s: %w", stream, err)
	}
	return snapshot, true, nil
}

// Save stores a snapshot, and drops those that it makes needless: all in other formats, and its near predecessors.
// The one before it stays, for a reader who is a little behind. Later ones go too: after a restore of the log they
// are ahead of it, and would hide this one.
func (s *Snapshots) Save(ctx context.Context, snapshot aggregate.Snapshot) error {
	reached := snapshot.Reached
	batch := &pgx.Batch{}
	batch.Queue(`
		DELETE FROM snapshots WHERE stream = $2 AND (format <> $1 OR revision > $3 OR revision IN (
			SELECT revision FROM (
				SELECT revision,
					row_number() OVER (PARTITION BY revision / $4 ORDER BY revision) AS from_start_of_span,
					row_number() OVER (ORDER BY revision DESC) AS from_latest
				FROM snapshots WHERE format = $1 AND stream = $2 AND revision < $3
			) earlier WHERE from_start_of_span > 1 AND from_latest > 1
		))`, snapshot.Format, snapshot.Stream, reached.Revision, snapshotSpacing)
	batch.Queue(`
		INSERT INTO snapshots (format, stream, revision, position, made_at, data) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (format, stream, revision) DO UPDATE SET position = $4, made_at = $5, data = $6`,
		snapshot.Format, snapshot.Stream, reached.Revision, reached.Position.String(), reached.Time, snapshot.Data)
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save a snapshot of %s: %w", snapshot.Stream, err)
	}
	return nil
}

// Clear drops every snapshot, as after a move to another log.
func (s *Snapshots) Clear(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `TRUNCATE snapshots`)
	return err
}
