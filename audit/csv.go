package audit

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"time"
)

type spreadsheet struct{ rows *csv.Writer }

// NewCSV writes the form for reading in a spreadsheet. It has no hashes, so it cannot be verified.
func NewCSV(out io.Writer) Writer {
	rows := csv.NewWriter(out)
	rows.UseCRLF = true
	// An error here is kept, and returned by the next call.
	_ = rows.Write([]string{"id", "event", "queue", "repo", "at", "actor", "payload", "position", "revision"})
	return spreadsheet{rows}
}

func (w spreadsheet) Write(r Record) error {
	return w.rows.Write([]string{
		r.ID.String(), r.Event, asText(r.Queue), asText(r.Repo), r.At.UTC().Format(time.RFC3339Nano), asText(r.Actor),
		asText(string(r.Payload)), asText(r.Position.String()), strconv.FormatInt(int64(r.Revision), 10),
	})
}

func (w spreadsheet) Close() error {
	w.rows.Flush()
	return w.rows.Error()
}

// notText matches what a spreadsheet would take for a formula, a number, a date or a truth value. It also matches a
// cell that starts with an apostrophe, so that a reader can always strip one.
var notText = regexp.MustCompile(`(?i)^([^\pL{/]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-./ ]?\d)`)

func asText(cell string) string {
	if notText.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
