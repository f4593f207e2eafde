package storage

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/replica"
)

// Replicas holds the leases of the servers that share the database. Only the database's clock judges them.
type Replicas struct{ pool *pgxpool.Pool }

// NewReplicas needs a migrated database.
func NewReplicas(pool *pgxpool.Pool) *Replicas { return &Replicas{pool} }

// Renew extends a replica's lease, and lists all that are live, by id.
func (r *Replicas) Renew(ctx context.Context, self replica.Member, lease time.Duration) (replica.Members, error) {
	found, _ := r.pool.Query(ctx, `
		WITH renewed AS (
			INSERT INTO replicas (id, instance, member, expires_at) VALUES ($1, $2, $3, now() + $4)
			ON CONFLICT (id) DO UPDATE SET member = $3, expires_at = now() + $4
			RETURNING id, member
		)
		SELECT member FROM (
			SELECT id, member FROM renewed UNION ALL SELECT id, member FROM replicas WHERE id <> $1 AND expires_at > now()
		) live ORDER BY id`,
		self.ID, self.Instance, self, lease)
	live, err := pgx.CollectRows(found, pgx.RowTo[replica.Member])
	if err != nil {
		return nil, fmt.Errorf("renew the replica's lease: %w", err)
	}
	return live, nil
}

// End ends the lease of whatever ran in a data folder, clears away those that lapsed, and lists the rest.
func (r *Replicas) End(ctx context.Context, instance string) (replica.Members, error) {
	found, _ := r.pool.Query(ctx, `
		WITH ended AS (DELETE FROM replicas WHERE instance = $1 OR expires_at <= now())
		SELECT member FROM replicas WHERE instance <> $1 AND expires_at > now() ORDER BY id`, instance)
	live, err := pgx.CollectRows(found, pgx.RowTo[replica.Member])
	if err != nil {
		return nil, fmt.Errorf("end the replica's lease: %w", err)
	}
	return live, nil
}
