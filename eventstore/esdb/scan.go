package esdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/codes"

	"github.com/interlock-mq/interlock/eventstore"
)

// visitor receives the events of a scan, and returns false to end it early.
type visitor func(eventstore.Recorded) bool

// scanStream visits up to count events from a revision on, and reports whether it reached the stream's end.
func scanStream(
	ctx context.Context, client *esdb.Client, stream string, from eventstore.Revision, count int, visit visitor,
) (ended bool, err error) {
	read, err := client.ReadStream(ctx, stream, esdb.ReadStreamOptions{From: esdb.Revision(uint64(from))}, uint64(count))
	if err != nil {
		return false, err
	}
	if ended, err = scan(read, count, visit); isMissingStream(err) {
		return true, nil
	}
	return ended, err
}

// scanAll is scanStream for everything on the server, since the client can filter only subscriptions.
// Going forwards includes the event at from, and going backwards does not.
func scanAll(
	ctx context.Context, client *esdb.Client, direction esdb.Direction, from esdb.AllPosition, count int, visit visitor,
) (ended bool, err error) {
	read, err := client.ReadAll(ctx, esdb.ReadAllOptions{Direction: direction, From: from}, uint64(count))
	if err != nil {
		return false, err
	}
	return scan(read, count, visit)
}

// scan stops at the first error: after one, Recv reports an ordinary end.
func scan(read *esdb.ReadStream, count int, visit visitor) (ended bool, err error) {
	defer read.Close()
	for seen := 0; ; seen++ {
		resolved, err := read.Recv()
		if errors.Is(err, io.EOF) {
			return seen < count, nil
		}
		if err != nil {
			return false, err
		}
		event, err := recordedFrom(resolved)
		if err != nil || !visit(event) {
			return false, err
		}
	}
}

// eventAt returns the zero value unless one of our events is at position.
func eventAt(ctx context.Context, client *esdb.Client, position eventstore.Position) (found eventstore.Recorded, err error) {
	if position == eventstore.Start || position.Commit < position.Prepare || position.Commit > math.MaxInt64 {
		return found, nil
	}
	_, err = scanAll(ctx, client, esdb.Forwards, allPosition(position), 1, func(event eventstore.Recorded) bool {
		if event.Position == position && isOurs(event) {
			found = event
		}
		return true
	})
	if hasStatus(err, codes.InvalidArgument) { // No record starts at that offset.
		err = nil
	}
	return found, err
}

func isOurs(event eventstore.Recorded) bool {
	return strings.HasPrefix(event.Stream, eventstore.StreamPrefix)
}

func allPosition(position eventstore.Position) esdb.AllPosition {
	if position == eventstore.Start {
		return esdb.Start{}
	}
	return esdb.Position{Commit: position.Commit, Prepare: position.Prepare}
}

func recordedFrom(resolved *esdb.ResolvedEvent) (eventstore.Recorded, error) {
	event := resolved.OriginalEvent()
	if event == nil || event.Position.Commit == 0 || event.Position.Commit > math.MaxInt64 {
		return eventstore.Recorded{}, fmt.Errorf("%w: an event has no position", errProtocol)
	}
	return eventstore.Recorded{
		Event:    eventstore.Event{ID: event.EventID, Type: event.EventType, Data: event.Data, Metadata: event.UserMetadata},
		Stream:   event.StreamID,
		Revision: eventstore.Revision(event.EventNumber),
		Position: eventstore.Position{Commit: event.Position.Commit, Prepare: event.Position.Prepare},
	}, nil
}
