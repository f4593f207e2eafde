package projections

import (
	"cmp"
	"context"
	"maps"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/eventstore"
)

// Bounds on a rebuild's batch. Three are in memory at once.
const (
	batchEvents = 4000
	batchBytes  = 8 << 20
)

// catchUp applies the log up to its present head. Reading, folding and writing overlap, each on its own batch.
func (w *writer) catchUp(parent context.Context, log eventstore.Log, eventsPerBatch int, progress func()) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	batches, changes := make(chan opened), make(chan *change)
	from, skip := w.folded.position, maps.Clone(w.written)
	var readErr, foldErr, writeErr error
	var stages conc.WaitGroup
	stages.Go(func() {
		defer close(batches)
		readErr = w.read(ctx, log, from, eventsPerBatch, batches)
	})
	stages.Go(func() {
		defer close(changes)
		for batch := range batches {
			var folded *change
			if folded, foldErr = w.fold(ctx, batch, skip); !send(ctx, changes, folded) || foldErr != nil {
				return
			}
		}
	})
	for folded := range changes {
		if writeErr = w.write(ctx, folded); writeErr != nil {
			break
		}
		progress()
	}
	cancel()
	stages.Wait()
	return cmp.Or(writeErr, foldErr, readErr, parent.Err())
}

// read sends the log on in batches of whole appends.
func (w *writer) read(ctx context.Context, log eventstore.Log, from eventstore.Position, eventsPerBatch int, batches chan<- opened) error {
	var events []eventstore.Recorded
	whole, size := 0, 0
	flush := func() error {
		batch, err := w.open(events[:whole])
		if !send(ctx, batches, batch) {
			return ctx.Err()
		}
		events, whole, size = make([]eventstore.Recorded, 0, whole+whole/8), 0, 0
		return err
	}
	for stored, err := range log.ReadAll(ctx, from) {
		if err != nil {
			return err
		}
		events, size = append(events, stored), size+stored.Size()
		if stored.LeavesAppendOpen() {
			continue
		}
		if whole = len(events); whole >= eventsPerBatch || size >= batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
