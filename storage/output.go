package storage

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

// Output holds what checks print, as chunks of bytes in no particular encoding.
type Output struct{ pool *pgxpool.Pool }

// NewOutput needs a migrated database.
func NewOutput(pool *pgxpool.Pool) *Output { return &Output{pool: pool} }

// Write stores data that starts offset bytes into a run's output.
// Repeating a write is harmless, even with more data: stored bytes stay as they are.
func (o *Output) Write(ctx context.Context, claim work.Claim, offset int64, data []byte) error {
	if offset < 0 {
		return negativeOffset(offset)
	}
	if offset > work.MaxOutputBytes-int64(len(data)) {
		return fault.New(fault.ResourceExhausted, "a check's output is limited to %d bytes", work.MaxOutputBytes).
			Try("send only the start and the end of it")
	}
	if len(data) == 0 {
		return nil
	}
	_, err := o.pool.Exec(ctx, `
		INSERT INTO check_output AS stored (tenant, queue, lease, start_byte, data) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, queue, lease, start_byte) DO UPDATE
		SET data = stored.data || substr(excluded.data, length(stored.data) + 1), written_at = now()
		WHERE length(excluded.data) > length(stored.data)`,
		claim.Tenant, claim.Queue, claim.Lease, offset, data)
	if err != nil {
		return fmt.Errorf("store check output: %w", err)
	}
	return nil
}

// Read returns a run's output from offset on. It stops at a gap, so offset plus its length is where to read next.
func (o *Output) Read(ctx context.Context, claim work.Claim, offset int64) ([]byte, error) {
	if offset < 0 {
		return nil, negativeOffset(offset)
	}
	rows, err := o.pool.Query(ctx, `
		SELECT start_byte, data FROM check_output
		WHERE tenant = $1 AND queue = $2 AND lease = $3 AND start_byte + length(data) > $4
		ORDER BY start_byte`,
		claim.Tenant, claim.Queue, claim.Lease, offset)
	if err != nil {
		return nil, fmt.Errorf("read check output: %w", err)
	}
	var output, chunk []byte
	var start int64
	_, err = pgx.ForEachRow(rows, []any{&start, &chunk}, func() error {
		if known := offset + int64(len(output)) - start; known >= 0 && known < int64(len(chunk)) {
			output = append(output, chunk[known:]...)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read check output: %w", err)
	}
	return output, nil
}

func negativeOffset(offset int64) error {
	return fault.New(fault.InvalidArgument, "the offset into a check's output is %d", offset).Try("count bytes from 0")
}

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
