package archive

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/interlock-mq/interlock/eventstore"
)

// Verify reads a whole export and checks its hash chains, count and digest. It needs no log.
func Verify(ctx context.Context, file io.Reader, report Reporter) (Summary, error) {
	r := newReader(file)
	if err := r.verifyRest(ctx, report); err != nil {
		return Summary{}, err
	}
	return r.history.summary(), nil
}

// reader checks a file as it goes.
type reader struct {
	input *bufio.Reader
	// history is nil until the opening line has been read.
	history *history
	number  int
	// offset is after the last line read, and wholeOffset after the last whole append.
	offset, wholeOffset int64
}

func newReader(file io.Reader) *reader {
	return &reader{input: bufio.NewReaderSize(file, lineBytesMax)}
}

func (r *reader) verifyRest(ctx context.Context, report Reporter) error {
	verified := newMeter(report, Verifying, 0)
	err := r.eachAppend(ctx, func(events []eventstore.Recorded) error {
		verified.add(len(events))
		return nil
	})
	if err == nil {
		verified.finish()
	}
	return err
}

// eachAppend visits whole appends, and returns nil only after a closing record that matches them.
func (r *reader) eachAppend(ctx context.Context, visit func([]eventstore.Recorded) error) error {
	if err := r.readOpening(); err != nil {
		return err
	}
	var open unfinished
	var lines []byte
	for ctx.Err() == nil {
		text, terminated, err := r.readLine()
		if err != nil {
			return err
		}
		var line struct {
			eventLine
			closing
		}
		err = json.Unmarshal(text, &line)
		switch {
		case err == nil && line.End != nil:
			return r.checkClosing(*line.End, open)
		case !terminated:
			return fmt.Errorf("%w after %d events: it has no closing record", ErrCutOff, r.history.events)
		case err != nil:
			return r.damaged(err)
		}
		whole, err := r.history.extend(&open, line.event())
		if err != nil {
			return r.damaged(err)
		}
		if lines = append(append(lines, text...), '\n'); whole {
			r.history.accept(open, lines)
			r.wholeOffset = r.offset
			if err := visit(open.events); err != nil {
				return err
			}
			open, lines = unfinished{}, lines[:0]
		}
	}
	return ctx.Err()
}

func (r *reader) readOpening() error {
	text, terminated, err := r.readLine()
	if err != nil {
		return err
	}
	if !terminated && bytes.HasPrefix(openingLine(), text) {
		return fmt.Errorf("%w before its first line ends", ErrCutOff)
	}
	var first opening
	if json.Unmarshal(text, &first) != nil || first.Format != formatName || !terminated {
		return r.damaged(errors.New("it does not begin as an Interlock log export in UTF-8 does"))
	}
	if first.Version != formatVersion {
		return fmt.Errorf("the export has format version %d, and this release reads only version %d", first.Version, formatVersion)
	}
	r.history, r.wholeOffset = newHistory(append(bytes.Clone(text), '\n')), r.offset
	return nil
}

func (r *reader) checkClosing(claimed Summary, open unfinished) error {
	switch found := r.history.summary(); {
	case len(open.events) > 0:
		return r.damaged(errors.New("its last append has no end"))
	case claimed.Events != found.Events || claimed.Streams != found.Streams:
		return r.damaged(fmt.Errorf("it holds %d events of %d streams, and its closing record counts %d of %d",
			found.Events, found.Streams, claimed.Events, claimed.Streams))
	case claimed.SHA256 != found.SHA256:
		return r.damaged(errors.New("its lines do not match the digest in its closing record"))
	}
	text, _, err := r.readLine()
	if err == nil && len(text) > 0 {
		return r.damaged(errors.New("it goes on after its closing record"))
	}
	return err
}

// readLine skips what editors add: a byte order mark, carriage returns and blank lines.
// The text is valid until the next call, and is empty only at the end of the file.
func (r *reader) readLine() (text []byte, terminated bool, err error) {
	for {
		text, err = r.input.ReadSlice('\n')
		r.number++
		r.offset += int64(len(text))
		if errors.Is(err, bufio.ErrBufferFull) {
			return nil, false, r.damaged(errors.New("the line is longer than any event's"))
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, false, fmt.Errorf("read the export: %w", err)
		}
		if r.number == 1 {
			text = bytes.TrimPrefix(text, []byte("\ufeff"))
		}
		if text = bytes.TrimSpace(text); len(text) > 0 || err != nil {
			return text, err == nil, nil
		}
	}
}

func (r *reader) damaged(cause error) error {
	return fmt.Errorf("%w at line %d: %w", ErrDamaged, r.number, cause)
}
