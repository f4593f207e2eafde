package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/webhook"
)

// Deliveries holds each outgoing webhook's cursor, and its latest attempts.
type Deliveries struct{ pool *pgxpool.Pool }

// NewDeliveries needs a migrated database.
func NewDeliveries(pool *pgxpool.Pool) *Deliveries { return &Deliveries{pool: pool} }

// Progress is zero for a webhook that has none stored.
func (d *Deliveries) Progress(ctx context.Context, id string) (p webhook.Progress, err error) {
	err = d.pool.QueryRow(ctx, `SELECT position, event_id, event_at, failures, failed_at, next_attempt_at FROM webhook_cursors WHERE webhook = $1`, id).
		Scan(&p.Position, &p.EventID, &p.At, &p.Failures, &p.FailedAt, &p.NextAttemptAt)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return p, fmt.Errorf("read a webhook's cursor: %w", err)
	}
	return p, nil
}

// Record stores a webhook's progress and an attempt, both or neither. Either may be nil.
func (d *Deliveries) Record(ctx context.Context, id string, p *webhook.Progress, attempt *webhook.Delivery) error {
	var batch pgx.Batch
	if p != nil {
		batch.Queue(`
			INSERT INTO webhook_cursors VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (webhook) DO UPDATE
			SET position = $2, event_id = $3, event_at = $4, failures = $5, failed_at = $6, next_attempt_at = $7`,
			id, p.Position, p.EventID, p.At, p.Failures, p.FailedAt, p.NextAttemptAt)
	}
	if a := attempt; a != nil {
		batch.Queue(`INSERT INTO webhook_deliveries (webhook, `+deliveryColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			id, a.EventID, a.Event, a.Position, a.Attempt, a.At, a.DurationMillis, a.Status, a.Failure)
		batch.Queue(`
			DELETE FROM webhook_deliveries WHERE webhook = $1
			AND number <= (SELECT number FROM webhook_deliveries WHERE webhook = $1 ORDER BY number DESC OFFSET $2 LIMIT 1)`,
			id, webhook.DeliveriesKept)
	}
	if err := d.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("record a webhook's delivery: %w", err)
	}
	return nil
}

const deliveryColumns = "event_id, event, position, attempt, at, duration_ms, status, failure"

// List returns a webhook's attempts, newest first.
func (d *Deliveries) List(ctx context.Context, id string) ([]webhook.Delivery, error) {
	return d.list(ctx, id, "ORDER BY number DESC")
}

func (d *Deliveries) list(ctx context.Context, id, rest string) ([]webhook.Delivery, error) {
	rows, _ := d.pool.Query(ctx, "SELECT "+deliveryColumns+" FROM webhook_deliveries WHERE webhook = $1 "+rest, id)
	deliveries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[webhook.Delivery])
	if err != nil {
		return nil, fmt.Errorf("list a webhook's deliveries: %w", err)
	}
	return deliveries, nil
}

// Status says how a webhook fares.
func (d *Deliveries) Status(ctx context.Context, id string) (status webhook.Status, err error) {
	if status.Progress, err = d.Progress(ctx, id); err != nil {
		return status, err
	}
	last, err := d.list(ctx, id, "AND attempt > 0 ORDER BY number DESC LIMIT 1")
	if len(last) > 0 {
		status.Last = &last[0]
	}
	return status, err
}

// Forget drops all that is kept for a webhook.
func (d *Deliveries) Forget(ctx context.Context, id string) error {
	_, err := d.pool.Exec(ctx, `WITH gone AS (DELETE FROM webhook_cursors WHERE webhook = $1) DELETE FROM webhook_deliveries WHERE webhook = $1`, id)
	if err != nil {
		return fmt.Errorf("forget a webhook's deliveries: %w", err)
	}
	return nil
}
