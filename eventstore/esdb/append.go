package esdb

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/interlock-mq/interlock/eventstore"
)

// Append implements eventstore.Log. It resends by itself while the outcome is unknown.
func (l *Log) Append(
	ctx context.Context, stream string, expected eventstore.Revision, events []eventstore.Event,
) (eventstore.Position, error) {
	if err := eventstore.CheckAppend(stream, expected, events); err != nil {
		return eventstore.Start, err
	}
	// Only at an exact revision does the server recognise a resend after a restart or a change of leader.
	options := esdb.AppendToStreamOptions{ExpectedRevision: esdb.NoStream{}}
	if expected != eventstore.NoStream {
		options.ExpectedRevision = esdb.Revision(uint64(expected))
	}
	proposed := make([]esdb.EventData, len(events))
	for i, event := range events {
		proposed[i] = propose(event)
	}
	var position eventstore.Position
	action := fmt.Sprintf("append to %s after revision %d", stream, expected)
	err := l.call(ctx, action, func(ctx context.Context, client *esdb.Client) error {
		result, err := client.AppendToStream(ctx, stream, options, proposed...)
		if err != nil {
			return err
		}
		position = eventstore.Position{Commit: result.CommitPosition, Prepare: result.PreparePosition}
		if position == eventstore.Start { // The protocol lets a success leave it out.
			position, err = findPosition(ctx, client, stream, expected+eventstore.Revision(len(events)))
		}
		return err
	})
	return position, err
}

func propose(event eventstore.Event) esdb.EventData {
	contentType := esdb.ContentTypeBinary
	if json.Valid(event.Data) {
		contentType = esdb.ContentTypeJson
	}
	return esdb.EventData{EventID: event.ID, EventType: event.Type, ContentType: contentType, Data: event.Data, Metadata: event.Metadata}
}

func findPosition(ctx context.Context, client *esdb.Client, stream string, revision eventstore.Revision) (eventstore.Position, error) {
	position := eventstore.Start
	_, err := scanStream(ctx, client, stream, revision, 1, func(event eventstore.Recorded) bool {
		position = event.Position
		return true
	})
	if err == nil && position == eventstore.Start {
		err = fmt.Errorf("%w: it accepted event %d and does not hold it", errProtocol, revision)
	}
	return position, err
}
