package privatedb

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
)

const (
	linesKept    = 6
	maxLineBytes = 1000
)

// outputLog passes a program's standard error to the logger and keeps the last lines.
// One goroutine writes it, and it is read only after the program has exited.
type outputLog struct {
	logger  *slog.Logger
	partial []byte
	recent  []string
}

func (o *outputLog) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		o.partial = append(o.partial, piece[:min(len(piece), maxLineBytes-len(o.partial))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			o.record(strings.TrimSpace(string(o.partial)))
			o.partial = o.partial[:0]
		}
	}
	return len(data), nil
}

func (o *outputLog) record(line string) {
	if line == "" {
		return
	}
	o.logger.Log(context.Background(), levelOf(line), "postgres", "line", line)
	o.recent = append(o.recent[max(0, len(o.recent)-linesKept+1):], line)
}

// levelOf is quiet about ERROR and FATAL, which end one statement or connection and reach the client anyway.
func levelOf(line string) slog.Level {
	switch severity, _, _ := strings.Cut(line, ":"); severity {
	case "PANIC":
		return slog.LevelError
	case "WARNING":
		return slog.LevelWarn
	}
	return slog.LevelDebug
}

func (o *outputLog) lastWords() string {
	if len(o.recent) == 0 {
		return ""
	}
	return ":\n  " + strings.Join(o.recent, "\n  ")
}
