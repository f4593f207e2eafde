package projections

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// rowsPerPrune bounds one statement, so that no transaction holds up a rebuild's switch for long.
const rowsPerPrune = 2000

// A pruning drops a table's final rows that meet a condition, and with them the same rows of its companion. In the
// condition the row is "old", $1 is the cutoff, and {live} the schema.
type pruning struct {
	table, companion *layout
	condition        string
}

// prunings leave all that a lineage or an audit report reads: submissions, their candidates, and the items that landed.
var prunings = []pruning{
	{&items.layout, &timelines.layout, `old.state <> 'COMPLETED' AND old.body->>'reason' <> 'ALREADY_LANDED' AND (old.body->>'updatedAt')::timestamptz < $1`},
	{&candidates.layout, &evidence.layout, `old.state NOT IN ('LANDED', 'CARRIED') AND (old.body->>'finishedAt')::timestamptz < $1
		AND NOT EXISTS (SELECT FROM {live}.submissions s WHERE s.tenant = old.tenant AND s.queue = old.queue AND s.commit_id = old.commit_id)
		AND NOT EXISTS (SELECT FROM {live}.item_status i WHERE NOT i.final AND i.tenant = old.tenant AND i.queue = old.queue AND i.body->>'candidate' = old.id)`},
	{&proposals.layout, nil, `(old.body->>'closedAt')::timestamptz < $1`},
	{&pipelineRuns.layout, nil, `(old.body->>'finishedAt')::timestamptz < $1`},
}

func (p pruning) statement() string {
	statement := fmt.Sprintf(`
		WITH chosen AS (SELECT tenant, queue, number FROM %[1]s old WHERE final AND %[2]s LIMIT %[3]d FOR UPDATE OF old SKIP LOCKED)`,
		p.table.qualified(live), strings.ReplaceAll(p.condition, "{live}", string(live)), rowsPerPrune)
	const chosen = "WHERE (tenant, queue, number) IN (SELECT * FROM chosen)"
	if p.companion != nil {
		statement += fmt.Sprintf(", companions AS (DELETE FROM %s %s)", p.companion.qualified(live), chosen)
	}
	return fmt.Sprintf("%s DELETE FROM %s %s", statement, p.table.qualified(live), chosen)
}

// Prune drops from the read models what ended before a time without landing, and counts it. A final row is never
// written again, so it is safe beside the projector, and in several processes at once. A replay brings the rows back.
func Prune(ctx context.Context, pool *pgxpool.Pool, before time.Time) (pruned int64, err error) {
	for _, p := range prunings {
		for dropped := int64(rowsPerPrune); dropped == rowsPerPrune; pruned += dropped {
			tag, err := pool.Exec(ctx, p.statement(), before)
			dropped = tag.RowsAffected()
			if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == undefinedTable {
				// The read models are being built.
				return pruned, nil
			} else if err != nil {
				return pruned, fmt.Errorf("prune %s: %w", p.table.name, err)
			}
		}
	}
	return pruned, nil
}
