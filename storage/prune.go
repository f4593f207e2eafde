package storage

import (
	"context"
	"fmt"
	"time"
)

// runsPerPrune bounds one statement of Output.Prune.
const runsPerPrune = 200

// Prune drops the whole output of each run that last printed before a time, and counts the chunks. Several processes
// may do so at once.
func (o *Output) Prune(ctx context.Context, before time.Time) (pruned int64, err error) {
	for {
		tag, err := o.pool.Exec(ctx, `
			DELETE FROM check_output WHERE (tenant, queue, lease) IN (
				SELECT tenant, queue, lease FROM check_output GROUP BY 1, 2, 3 HAVING max(written_at) < $1 ORDER BY 1, 2, 3 LIMIT $2)`,
			before, runsPerPrune)
		if err != nil {
			return pruned, fmt.Errorf("prune check output: %w", err)
		}
		if pruned += tag.RowsAffected(); tag.RowsAffected() == 0 {
			return pruned, nil
		}
	}
}

// Prune forgets the leases that ran out before a time, which a crash can leave behind.
func (l *Leases) Prune(ctx context.Context, before time.Time) error {
	if _, err := l.pool.Exec(ctx, `DELETE FROM leases WHERE expires_at < $1`, before); err != nil {
		return fmt.Errorf("prune leases: %w", err)
	}
	return nil
}
