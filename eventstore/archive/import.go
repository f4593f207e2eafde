package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/interlock-mq/interlock/eventstore"
)

// Import verifies the whole file, appends what the log lacks, and then compares the log with the file.
// The log must hold nothing but a beginning of the file's history, as it does after an interrupted import,
// and nobody else may write to it meanwhile.
func Import(ctx context.Context, log eventstore.Log, file io.ReadSeeker, report Reporter) (Summary, error) {
	if err := rewind(file); err != nil {
		return Summary{}, err
	}
	summary, err := Verify(ctx, file, report)
	if err != nil {
		return Summary{}, err
	}

	imported := newMeter(report, Importing, summary.Events)
	missing := newLoader(log, imported)
	err = walkTogether(ctx, log, file, summary, imported, func(events []eventstore.Recorded) error { return missing.add(ctx, events) })
	if err == nil {
		err = missing.flush(ctx)
	}
	if errors.Is(err, eventstore.ErrConflict) {
		return Summary{}, fmt.Errorf("something else is writing to the log; stop it and import again: %w", err)
	}
	if err != nil {
		return Summary{}, err
	}
	imported.finish()

	compared := newMeter(report, Comparing, summary.Events)
	err = walkTogether(ctx, log, file, summary, compared, func(events []eventstore.Recorded) error {
		return fmt.Errorf("%w: it lacks %s", ErrOtherHistory, name(events[0]))
	})
	if err != nil {
		return Summary{}, fmt.Errorf("read the log back: %w", err)
	}
	compared.finish()
	return summary, nil
}

// walkTogether checks that the log is a beginning of the file, and hands the rest of the file to beyond, an append
// at a time. The log has been read to its end before the first of those calls.
func walkTogether(
	ctx context.Context, log eventstore.Log, file io.ReadSeeker, verified Summary, matched *meter, beyond func([]eventstore.Recorded) error,
) error {
	if err := rewind(file); err != nil {
		return err
	}
	nextStored, stop := iter.Pull2(log.ReadAll(ctx, eventstore.Start))
	defer stop()
	r := newReader(file)
	err := r.eachAppend(ctx, func(events []eventstore.Recorded) error {
		for i, event := range events {
			stored, err, more := nextStored()
			switch {
			case !more:
				return beyond(events[i:])
			case err != nil:
				return err
			case !sameEvent(stored, event):
				return fmt.Errorf("%w: the log has %s where the file has %s; import into an empty log", ErrOtherHistory, name(stored), name(event))
			}
			matched.add(1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if r.history.summary() != verified {
		return fmt.Errorf("%w: it changed while it was being imported", ErrDamaged)
	}
	extra, err, more := nextStored()
	if more && err == nil {
		return fmt.Errorf("%w: the log holds all of the file and goes on with %s", ErrOtherHistory, name(extra))
	}
	return err
}

func name(event eventstore.Recorded) string {
	return fmt.Sprintf("event %d of %s (%s)", event.Revision, event.Stream, event.ID)
}
