package console

import (
	"bytes"
	"io"
)

// Array passes lines of JSON on as one JSON array, an element a line, without holding them.
// Unless it is closed the array stays open, so that a result which was cut short cannot be taken for a whole one.
type Array struct {
	Out io.Writer
	// pending goes before the next byte. It is empty within a line.
	pending string
	begun   bool
}

func (a *Array) Write(lines []byte) (int, error) {
	var joined []byte
	for line := range bytes.Lines(lines) {
		if !a.begun {
			a.begun, a.pending = true, "[\n"
		}
		element, ended := bytes.CutSuffix(line, []byte("\n"))
		if joined, a.pending = append(append(joined, a.pending...), element...), ""; ended {
			a.pending = ",\n"
		}
	}
	if _, err := a.Out.Write(joined); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// Close ends the array.
func (a *Array) Close() error {
	ending := "\n]\n"
	if !a.begun {
		ending = "[]\n"
	}
	_, err := io.WriteString(a.Out, ending)
	return err
}
