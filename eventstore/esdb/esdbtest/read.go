package esdbtest

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errInvalidPosition = status.Error(codes.InvalidArgument, "invalid position")

// Read implements streams.StreamsServer.
func (n *node) Read(request *streams.ReadReq, call streams.Streams_ReadServer) error {
	options, faults := request.GetOptions(), &n.server.faults
	if err := n.admit(call, options.GetAll() != nil); err != nil {
		return err
	}
	switch {
	case faults.strikes(RedirectRead):
		return n.redirect(call)
	case faults.strikes(RedirectNowhere):
		return refuse(call, codes.NotFound, "not-leader")
	case faults.strikes(StallRead):
		return staySilent(call)
	case options.GetSubscription() != nil:
		return n.subscribe(options, call)
	case options.GetAll() != nil:
		return n.readAll(options, call)
	}
	return n.readStream(options, call)
}

func (n *node) readStream(options *streams.ReadReq_Options, call streams.Streams_ReadServer) error {
	identifier := options.GetStream().GetStreamIdentifier()
	records, err := n.server.store.stream(string(identifier.GetStreamName()), n.view())
	if err != nil {
		return refuseDeleted(call, string(identifier.GetStreamName()))
	}
	if len(records) == 0 {
		return call.Send(&streams.ReadResp{Content: &streams.ReadResp_StreamNotFound_{
			StreamNotFound: &streams.ReadResp_StreamNotFound{StreamIdentifier: identifier},
		}})
	}
	split := int(min(options.GetStream().GetRevision(), uint64(len(records))))
	if options.GetStream().GetEnd() != nil {
		split = len(records)
	}
	if options.GetReadDirection() == streams.ReadReq_Options_Backwards {
		split = min(split+1, len(records)) // A stream read includes its start in both directions.
	}
	return n.sendPage(options, records, split, call)
}

func (n *node) readAll(options *streams.ReadReq_Options, call streams.Streams_ReadServer) error {
	records := n.view().records
	offset, _, err := startOffset(options.GetAll(), records)
	if err != nil {
		return err
	}
	return n.sendPage(options, records, countBefore(records, offset), call)
}

// startOffset accepts any offset beyond the end, but within the log only one where a record starts.
// It also reports whether the position is that record's own, and not one just before it.
func startOffset(from *streams.ReadReq_Options_AllOptions, records []*record) (offset uint64, exact bool, err error) {
	position := from.GetPosition()
	switch {
	case from.GetEnd() != nil && len(records) > 0:
		return lastOf(records).nextOffset(), false, nil
	case position == nil:
		return 0, false, nil
	}
	offset = position.GetCommitPosition()
	index := countBefore(records, offset)
	if offset < position.GetPreparePosition() || offset > math.MaxInt64 ||
		(offset > 0 && index < len(records) && records[index].offset != offset) {
		return 0, false, errInvalidPosition
	}
	return offset, offset == position.GetPreparePosition(), nil
}

func countBefore(records []*record, offset uint64) int {
	index, _ := slices.BinarySearchFunc(records, offset, func(r *record, offset uint64) int { return cmp.Compare(r.offset, offset) })
	return index
}

// sendPage sends records[split:] forwards or records[:split] backwards, up to the requested count.
func (n *node) sendPage(options *streams.ReadReq_Options, records []*record, split int, call streams.Streams_ReadServer) error {
	faults, count := &n.server.faults, int(min(options.GetCount(), uint64(len(records))))
	page := records[split:min(split+count, len(records))]
	if options.GetReadDirection() == streams.ReadReq_Options_Backwards {
		page = slices.Clone(records[max(split-count, 0):split])
		slices.Reverse(page)
	}
	var ending error
	if faults.strikes(CutRead) {
		page, ending = page[:len(page)/2], status.Error(codes.Unavailable, "connection lost")
	}
	if faults.strikes(StrayMessage) {
		if err := call.Send(&streams.ReadResp{Content: &streams.ReadResp_FirstStreamPosition{}}); err != nil {
			return err
		}
	}
	omitCreated, omitPositions := faults.strikes(OmitCreated), faults.strikes(OmitPositions)
	for _, stored := range page {
		event := wireEvent(stored)
		if omitCreated {
			delete(event.GetMetadata(), "created")
		}
		if omitPositions {
			event.CommitPosition, event.PreparePosition = math.MaxUint64, math.MaxUint64
		}
		if err := sendEvent(call, event); err != nil {
			return err
		}
	}
	return ending
}

func wireEvent(stored *record) *streams.ReadResp_ReadEvent_RecordedEvent {
	most, least := esdb.UUIDAsInt64(stored.id)
	return &streams.ReadResp_ReadEvent_RecordedEvent{
		Id: &shared.UUID{Value: &shared.UUID_Structured_{
			Structured: &shared.UUID_Structured{MostSignificantBits: most, LeastSignificantBits: least},
		}},
		StreamIdentifier: &shared.StreamIdentifier{StreamName: []byte(stored.stream)},
		StreamRevision:   uint64(stored.revision),
		CommitPosition:   stored.offset, PreparePosition: stored.offset,
		Metadata: map[string]string{
			"type": stored.eventType, "content-type": stored.contentType, "created": strconv.FormatInt(stored.created.UnixNano()/100, 10),
		},
		CustomMetadata: stored.metadata, Data: stored.data,
	}
}

func sendEvent(call streams.Streams_ReadServer, event *streams.ReadResp_ReadEvent_RecordedEvent) error {
	return call.Send(&streams.ReadResp{Content: &streams.ReadResp_Event{Event: &streams.ReadResp_ReadEvent{
		Event: event, Position: &streams.ReadResp_ReadEvent_CommitPosition{CommitPosition: event.GetCommitPosition()},
	}}})
}
