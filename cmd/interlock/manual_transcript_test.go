package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// A step is a command of a console example, with what the page shows of its output.
type step struct {
	command string
	shown   []string
}

// readTranscript takes "$ " to start a command, and a backslash to carry it on to the next line.
func readTranscript(code string) (steps []step, err error) {
	for line := range strings.Lines(code) {
		last := len(steps) - 1
		switch command, isCommand := strings.CutPrefix(line, "$ "); {
		case isCommand:
			steps = append(steps, step{command: command})
		case last < 0:
			return nil, fmt.Errorf("%q comes before any command", line)
		case strings.HasSuffix(steps[last].command, "\\\n"):
			steps[last].command += line
		case strings.TrimSpace(line) != "":
			steps[last].shown = append(steps[last].shown, line)
		}
	}
	return steps, nil
}

func (s step) status() string {
	if strings.HasSuffix(s.command, "# exits 1\n") {
		return "1"
	}
	return "0"
}

// varying is what differs from run to run: times, and ids in hexadecimal.
var varying = regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d|\b[0-9a-f]{8,}\b`)

func steady(line string) string {
	return varying.ReplaceAllString(strings.Join(strings.Fields(line), " "), "~")
}

// missingFrom is the first line shown that the output lacks, in that order. A page may leave out lines, and with "…" part of one.
func (s step) missingFrom(output string) string {
	remaining := s.shown
	for line := range strings.Lines(output) {
		if len(remaining) == 0 {
			break
		}
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(steady(remaining[0])), "…", ".*") + "$"
		if regexp.MustCompile(pattern).MatchString(steady(line)) {
			remaining = remaining[1:]
		}
	}
	if len(remaining) > 0 {
		return remaining[0]
	}
	return ""
}

func TestManualCannotShowWhatWasNotPrinted(t *testing.T) {
	s := step{shown: []string{"a  is at 0123456789", "b is …"}}
	for output, want := range map[string]string{
		"a is at abcdef0123\nand more\nb is fine\n": "",
		"b is fine\na is at abcdef0123\n":           "b is …",
		"a is at last\nb is fine\n":                 "a  is at 0123456789",
		"a is at abcdef0123 or not\nb is fine\n":    "a  is at 0123456789",
	} {
		if got := s.missingFrom(output); got != want {
			t.Errorf("%q lacks %q, want %q", output, got, want)
		}
	}
}
