// Package storage keeps what is not in the log: heartbeats, check output and secrets. Replay leaves its tables alone.
package storage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Leases holds the heartbeats of claimed checks.
type Leases struct{ pool *pgxpool.Pool }

// NewLeases needs a migrated database.
func NewLeases(pool *pgxpool.Pool) *Leases { return &Leases{pool: pool} }

// Renew records that the lease lasts until the given time. A heartbeat that arrives late never shortens it.
func (l *Leases) Renew(ctx context.Context, lease string, until time.Time) error {
	_, err := l.pool.Exec(ctx, `
		INSERT INTO leases (lease, expires_at) VALUES ($1, $2)
		ON CONFLICT (lease) DO UPDATE SET expires_at = greatest(leases.expires_at, excluded.expires_at)`,
		lease, until)
	if err != nil {
		return fmt.Errorf("renew lease %s: %w", lease, err)
	}
	return nil
}

// Expiry reports false for a lease that was never renewed, or has been ended.
func (l *Leases) Expiry(ctx context.Context, lease string) (time.Time, bool, error) {
	var until time.Time
	err := l.pool.QueryRow(ctx, `SELECT expires_at FROM leases WHERE lease = $1`, lease).Scan(&until)
	if errors.Is(err, pgx.ErrNoRows) {
		return time.Time{}, false, nil
	}
	if err != nil {
		return time.Time{}, false, fmt.Errorf("read lease %s: %w", lease, err)
	}
	return until.UTC(), true, nil
}

// End forgets the lease. Repeating it is harmless.
func (l *Leases) End(ctx context.Context, lease string) error {
	if _, err := l.pool.Exec(ctx, `DELETE FROM leases WHERE lease = $1`, lease); err != nil {
		return fmt.Errorf("end lease %s: %w", lease, err)
	}
	return nil
}

// Prune forgets the leases that ran out before a time, which a crash can leave behind.
func (l *Leases) Prune(ctx context.Context, before time.Time) error {
	if _, err := l.pool.Exec(ctx, `DELETE FROM leases WHERE expires_at < $1`, before); err != nil {
		return fmt.Errorf("prune leases: %w", err)
	}
	return nil
}
