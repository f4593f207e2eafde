package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/interlock-mq/interlock/eventstore"
)

// Source is what an export needs of an eventstore.Log, which may also be read through its server.
type Source interface {
	ReadAll(ctx context.Context, after eventstore.Position) iter.Seq2[eventstore.Recorded, error]
	At(ctx context.Context, position eventstore.Position) (eventstore.Recorded, bool, error)
}

// Export writes the log's history, at least up to its head at the call, checking every hash chain on the way.
// The log may be in use meanwhile.
func Export(ctx context.Context, log Source, file io.Writer, report Reporter) (Summary, error) {
	if _, err := file.Write(openingLine()); err != nil {
		return Summary{}, fmt.Errorf("write the export: %w", err)
	}
	return exportRest(ctx, log, newHistory(openingLine()), file, report)
}

// File is what Resume needs of an os.File.
type File interface {
	io.ReadWriteSeeker
	Truncate(size int64) error
}

// Resume is Export into a file that may already hold an export of the same log: it continues an interrupted one,
// brings a complete one up to date, and starts an empty one. It refuses any other file, and leaves it unchanged.
func Resume(ctx context.Context, log Source, file File, report Reporter) (Summary, error) {
	if err := rewind(file); err != nil {
		return Summary{}, err
	}
	earlier := newReader(file)
	if err := earlier.verifyRest(ctx, report); err != nil && !errors.Is(err, ErrCutOff) {
		return Summary{}, err
	}
	if earlier.history != nil && earlier.history.events > 0 {
		last := earlier.history.last
		stored, _, err := log.At(ctx, last.Position)
		if err != nil {
			return Summary{}, err
		}
		if !sameEvent(stored, last) {
			return Summary{}, fmt.Errorf("%w: the file was not exported from this log; export to a new one", ErrOtherHistory)
		}
	}
	if err := file.Truncate(earlier.wholeOffset); err != nil {
		return Summary{}, fmt.Errorf("trim the export to its last whole append: %w", err)
	}
	if _, err := file.Seek(earlier.wholeOffset, io.SeekStart); err != nil {
		return Summary{}, fmt.Errorf("seek to the end of the export: %w", err)
	}
	if earlier.history == nil {
		return Export(ctx, log, file, report)
	}
	return exportRest(ctx, log, earlier.history, file, report)
}

func exportRest(ctx context.Context, log Source, written *history, file io.Writer, report Reporter) (Summary, error) {
	output, exported := bufio.NewWriterSize(file, 1<<16), newMeter(report, Exporting, 0)
	exported.add(int(written.events))
	err := copyAppends(ctx, log, written, output, exported)
	if err == nil {
		err = writeClosing(output, written.summary())
	}
	// Also after a failure, so that Resume has less to do.
	if flushErr := output.Flush(); flushErr != nil {
		err = fmt.Errorf("write the export: %w", flushErr)
	}
	if err != nil {
		return Summary{}, err
	}
	exported.finish()
	return written.summary(), nil
}

// copyAppends leaves out a last append whose end the read did not reach. It was made after the export began.
func copyAppends(ctx context.Context, log Source, written *history, output io.Writer, exported *meter) error {
	var open unfinished
	var lines bytes.Buffer
	for event, err := range log.ReadAll(ctx, written.last.Position) {
		if err != nil {
			return err
		}
		whole, err := written.extend(&open, event)
		if err != nil {
			return fmt.Errorf("check the log: %w", err)
		}
		if err := appendLine(&lines, lineOf(event)); err != nil {
			return fmt.Errorf("encode event %d of %s: %w", event.Revision, event.Stream, err)
		}
		if !whole {
			continue
		}
		written.accept(open, lines.Bytes())
		if _, err := lines.WriteTo(output); err != nil {
			return err
		}
		exported.add(len(open.events))
		open = unfinished{}
	}
	return nil
}

func writeClosing(output io.Writer, summary Summary) error {
	var line bytes.Buffer
	if err := appendLine(&line, closing{End: &summary}); err != nil {
		return fmt.Errorf("encode the closing record: %w", err)
	}
	_, err := line.WriteTo(output)
	return err
}

func rewind(file io.Seeker) error {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return fmt.Errorf("the export must be a regular file, since it is read more than once: %w", err)
	}
	return nil
}

// sameEvent ignores positions, which differ between logs.
func sameEvent(a, b eventstore.Recorded) bool {
	return a.Stream == b.Stream && a.Revision == b.Revision && a.ID == b.ID && a.Type == b.Type &&
		bytes.Equal(a.Data, b.Data) && bytes.Equal(a.Metadata, b.Metadata)
}
