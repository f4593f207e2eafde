// Package eventstore defines the append-only log that holds every transition, and the envelope that events are
// stored in. Its subpackages implement the log; logtest holds the contract that they all keep.
package eventstore

import (
	"context"
	"errors"
	"iter"

	"github.com/google/uuid"
)

// StreamPrefix starts the name of every stream. A log may share its server with others, and reads only these.
const StreamPrefix = "interlock-"

// Limits on one append.
const (
	// MaxAppendBytes bounds the sum of the events' Size. It is EventStoreDB's smallest default.
	MaxAppendBytes = 1<<20 - 1
	MaxStreamBytes = 255
)

// Revision numbers the events of one stream from 0, without gaps.
type Revision int64

// NoStream is the revision of a stream with no events.
const NoStream Revision = -1

// Event is an event's stored bytes. A log returns them exactly as they were appended.
type Event struct {
	ID       uuid.UUID
	Type     string
	Data     []byte
	Metadata []byte
}

// Size counts the event as EventStoreDB does.
func (e Event) Size() int { return len(e.Data) + len(e.Metadata) + 2*len(e.Type) }

// Recorded is an event with its place in the log.
type Recorded struct {
	Event
	Stream   string
	Revision Revision
	Position Position
}

// Append is the arguments of one call of Log.Append.
type Append struct {
	Stream   string
	Expected Revision
	Events   []Event
}

// What a caller of Log can handle. Implementations wrap these.
var (
	// ErrConflict: the stream was not at the expected revision, and nothing was stored.
	ErrConflict = errors.New("the stream is not at the expected revision")
	// ErrTooLarge: the append is over MaxAppendBytes, and nothing was stored.
	ErrTooLarge = errors.New("the append is too large")
	// ErrUnavailable: the log could not be reached. An append may or may not have been stored;
	// resend it unchanged to find out.
	ErrUnavailable = errors.New("the event log is unavailable")
	// ErrInvalid: the append is one that CheckAppend refuses, and nothing was stored.
	ErrInvalid = errors.New("the append is invalid")
	// ErrUnknownPosition: a read was to continue after an event that this log does not hold. The position is from
	// another log, or this one was restored from a backup; going on would skip events.
	ErrUnknownPosition = errors.New("the position does not belong to this event log")
	// ErrClosed: the log has been closed. An append that was under way may or may not have been stored.
	ErrClosed = errors.New("the event log is closed")
)

// Log is an ordered set of streams. It is safe for concurrent use. A call whose context ends returns an error that
// wraps the context's; an append may then still be stored. A position to read after is Start or an event's.
type Log interface {
	// Append stores events after revision expected, all or none, adjacent in the log, and returns the last one's
	// position. Resending an append that was stored (the same ids after the same revision) stores nothing and
	// returns the same position, whatever has been appended since. There must be at least one event.
	Append(ctx context.Context, stream string, expected Revision, events []Event) (Position, error)

	// ReadStream yields a stream's events after a revision, in order, including every append that returned before
	// the call. A stream that does not exist is empty. An error is the last thing yielded.
	ReadStream(ctx context.Context, stream string, after Revision) iter.Seq2[Recorded, error]

	// ReadAll yields the events of all streams after a position, in order, at least up to the head as it stood at
	// the call, in constant memory. An error is the last thing yielded.
	ReadAll(ctx context.Context, after Position) iter.Seq2[Recorded, error]

	// ReadBack is ReadAll the other way: the events before a position, newest first. With Start it begins at the head.
	ReadBack(ctx context.Context, before Position) iter.Seq2[Recorded, error]

	// Follow calls handle with the events after a position, then with new ones as they come: in order, each once,
	// and in batches that never split an append (as marked by Seal). It rides out outages by itself, and returns
	// only ctx's error, handle's, or one that retrying cannot mend.
	Follow(ctx context.Context, after Position, handle func([]Recorded) error) error

	// Head is the position of the last event, or Start when there is none.
	Head(ctx context.Context) (Position, error)

	// At returns the event at a position. It reports false when there is none, as for a position from another log.
	At(ctx context.Context, position Position) (Recorded, bool, error)
}
