package archive

import (
	"context"

	"github.com/interlock-mq/interlock/eventstore"
)

// bulkLog can make appends to several streams with one flush to disk.
type bulkLog interface {
	AppendInOrder(ctx context.Context, appends []eventstore.Append) error
}

// loader joins neighbouring appends, since each write waits for a disk. It never splits one, so that an
// interruption leaves only whole appends in the log.
type loader struct {
	log eventstore.Log
	// bulk is nil if the log takes only one stream at a time.
	bulk    bulkLog
	loaded  *meter
	waiting []eventstore.Append
	// size covers all that is waiting, and so bounds each append too.
	size int
}

func newLoader(log eventstore.Log, loaded *meter) *loader {
	bulk, _ := log.(bulkLog)
	return &loader{log: log, bulk: bulk, loaded: loaded}
}

func (l *loader) add(ctx context.Context, whole []eventstore.Recorded) error {
	next := eventstore.Append{Stream: whole[0].Stream, Expected: whole[0].Revision - 1}
	for _, event := range whole {
		next.Events = append(next.Events, event.Event)
	}
	size := eventstore.TotalSize(next.Events)
	if l.size+size > eventstore.MaxAppendBytes || (l.bulk == nil && !l.endsWith(next.Stream)) {
		if err := l.flush(ctx); err != nil {
			return err
		}
	}
	if l.size += size; l.endsWith(next.Stream) {
		last := &l.waiting[len(l.waiting)-1]
		last.Events = append(last.Events, next.Events...)
	} else {
		l.waiting = append(l.waiting, next)
	}
	return nil
}

func (l *loader) endsWith(stream string) bool {
	return len(l.waiting) > 0 && l.waiting[len(l.waiting)-1].Stream == stream
}

func (l *loader) flush(ctx context.Context) (err error) {
	switch {
	case len(l.waiting) == 0:
	case l.bulk != nil:
		err = l.bulk.AppendInOrder(ctx, l.waiting)
	default:
		only := l.waiting[0]
		_, err = l.log.Append(ctx, only.Stream, only.Expected, only.Events)
	}
	if err != nil {
		return err
	}
	for _, written := range l.waiting {
		l.loaded.add(len(written.Events))
	}
	l.waiting, l.size = nil, 0
	return nil
}
