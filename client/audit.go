package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"
)

// ErrNotLanded is wrapped by the error of Lineage for a commit that the queue did not land.
var ErrNotLanded = errors.New("the queue did not land the commit")

// Lineage reads the proof of the landing that brought a commit to a queue's target.
func (c *Client) Lineage(ctx context.Context, queue, commit string) (Lineage, error) {
	data, err := getLineage(ctx, c.patient(), queue, commit)
	if err != nil || data.Lineage == nil {
		return Lineage{}, cmp.Or[error](err, &Error{
			Code: CodeNotFound, Message: fmt.Sprintf("the queue %s did not land %.200s", queue, commit), Hint: "interlock audit report " + queue, cause: ErrNotLanded,
		})
	}
	return *data.Lineage, nil
}

// Period includes Since and excludes Until. Either may be zero, for no bound.
type Period struct{ Since, Until time.Time }

// AuditReport says how each commit of a period got to a queue's target.
func (c *Client) AuditReport(ctx context.Context, queue string, period Period) (AuditReport, error) {
	data, err := getAuditReport(ctx, c.patient(), queue, nullIfZero(period.Since), nullIfZero(period.Until))
	return data.AuditReport, err
}

// AuditExport selects events for an auditor. The zero value selects all, as JSON Lines.
type AuditExport struct {
	Period
	Queue, Actor string
	// Events holds nouns and whole names.
	Events []string
	// CSV asks for a spreadsheet, which cannot be verified.
	CSV bool
}

// ExportAudit starts an export, which the caller reads and closes. Reading fails if it is cut off.
func (c *Client) ExportAudit(ctx context.Context, export AuditExport) (io.ReadCloser, error) {
	query, mediaType := url.Values{"on": export.Events}, "application/jsonl"
	for name, value := range map[string]string{"queue": export.Queue, "actor": export.Actor} {
		if value != "" {
			query.Set(name, value)
		}
	}
	for name, at := range map[string]time.Time{"since": export.Since, "until": export.Until} {
		if !at.IsZero() {
			query.Set(name, at.UTC().Format(time.RFC3339Nano))
		}
	}
	if export.CSV {
		query.Set("format", "csv")
		mediaType = "text/csv"
	}
	return c.download(ctx, "/audit/export?"+query.Encode(), mediaType)
}
