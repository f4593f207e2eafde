// Package archive carries a log's whole history through a JSON Lines file, to back it up or move it to another log.
//
// Streams, ids, revisions, bytes and order are kept; positions are not. Memory grows only by one tip per stream.
package archive

import (
	"errors"
)

// What a caller can handle.
var (
	// ErrDamaged: the file is not an export, or has been altered.
	ErrDamaged = errors.New("the export is damaged")
	// ErrCutOff: the file is sound as far as it goes, but has no closing record.
	ErrCutOff = errors.New("the export is cut off")
	// ErrOtherHistory: the log holds events that the file does not, or the other way round.
	ErrOtherHistory = errors.New("the log and the export hold different histories")
)

// Summary describes a complete export. It is also the file's closing record.
type Summary struct {
	Events  int64 `json:"events"`
	Streams int64 `json:"streams"`
	// SHA256 is the digest of every line before the closing record, each ended by a line feed.
	SHA256 string `json:"sha256"`
}

// Phase names a pass over the history.
type Phase string

// The phases. An import goes through the last three.
const (
	Exporting Phase = "exporting"
	Verifying Phase = "verifying"
	Importing Phase = "importing"
	Comparing Phase = "comparing"
)

// Progress says how far a phase has come.
type Progress struct {
	Phase  Phase
	Events int64
	// Total is 0 until it is known.
	Total int64
}

// Reporter is called every thousand events or so, and at the end of each phase. It may be nil.
type Reporter func(Progress)

const eventsPerReport = 1000

// meter counts the events of one phase.
type meter struct {
	report   Reporter
	progress Progress
	reported int64
}

func newMeter(report Reporter, phase Phase, total int64) *meter {
	if report == nil {
		report = func(Progress) {}
	}
	return &meter{report: report, progress: Progress{Phase: phase, Total: total}}
}

func (m *meter) add(events int) {
	if m.progress.Events += int64(events); m.progress.Events >= m.reported+eventsPerReport {
		m.reported = m.progress.Events
		m.report(m.progress)
	}
}

func (m *meter) finish() {
	m.progress.Total = m.progress.Events
	m.report(m.progress)
}
