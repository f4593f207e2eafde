package esdbtest

import (
	"errors"
	"io"
	"math"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	appendBytesMax  = 1 << 20
	contentTypeJSON = "application/json"
)

// Append implements streams.StreamsServer.
func (n *node) Append(call streams.Streams_AppendServer) error {
	faults := &n.server.faults
	if err := n.admit(call, false); err != nil {
		return err
	}
	switch {
	case faults.strikes(RefuseAppend):
		return status.Error(codes.Unavailable, "server is too busy")
	case faults.strikes(RedirectAppend):
		return n.redirect(call)
	}
	options, proposed, err := receiveAppend(call)
	if err != nil {
		return err
	}
	stream := string(options.GetStreamIdentifier().GetStreamName())
	last, err := n.server.store.append(stream, expectedRevision(options), proposed)
	switch {
	case errors.Is(err, errTombstoned):
		return refuseDeleted(call, stream)
	case err != nil:
		return call.SendAndClose(wrongRevision(options, last))
	case faults.strikes(CommitThenAbort):
		return status.Error(codes.Aborted, "operation timed out")
	case faults.strikes(CommitThenUnavailable):
		return status.Error(codes.Unavailable, "server is not ready")
	case faults.strikes(CommitThenSilence):
		return staySilent(call)
	}
	return call.SendAndClose(success(last, !faults.strikes(CommitWithoutPosition)))
}

func staySilent(call grpc.ServerStream) error {
	<-call.Context().Done()
	return status.FromContextError(call.Context().Err()).Err()
}

func refuseDeleted(call grpc.ServerStream, stream string) error {
	return refuse(call, codes.FailedPrecondition, "stream-deleted", "stream-name", stream)
}

func receiveAppend(call streams.Streams_AppendServer) (*streams.AppendReq_Options, []*record, error) {
	first, err := call.Recv()
	if err != nil {
		return nil, nil, err
	}
	if stream := string(first.GetOptions().GetStreamIdentifier().GetStreamName()); stream == "" || stream == "$$" || stream == "$all" {
		return nil, nil, status.Error(codes.InvalidArgument, "the stream cannot be written")
	}
	var proposed []*record
	for size := 0; ; {
		next, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return first.GetOptions(), proposed, nil
		}
		if err != nil {
			return nil, nil, err
		}
		event, err := proposedRecord(next.GetProposedMessage())
		if err != nil {
			return nil, nil, err
		}
		if size += len(event.data) + len(event.metadata) + 2*len(event.eventType); size > appendBytesMax {
			return nil, nil, refuse(call, codes.InvalidArgument, "maximum-append-size-exceeded")
		}
		proposed = append(proposed, event)
	}
}

func proposedRecord(message *streams.AppendReq_ProposedMessage) (*record, error) {
	halves := message.GetId().GetStructured()
	id, err := esdb.ParseUUIDFromInt64(halves.GetMostSignificantBits(), halves.GetLeastSignificantBits())
	event := &record{
		id: id, eventType: message.GetMetadata()["type"], contentType: message.GetMetadata()["content-type"],
		data: message.GetData(), metadata: message.GetCustomMetadata(),
	}
	if err != nil || event.eventType == "" || event.contentType == "" {
		return nil, status.Error(codes.InvalidArgument, "an event needs an id, a type and a content type")
	}
	if event.contentType != contentTypeJSON {
		event.contentType = "application/octet-stream"
	}
	return event, nil
}

func expectedRevision(options *streams.AppendReq_Options) int64 {
	switch options.GetExpectedStreamRevision().(type) {
	case *streams.AppendReq_Options_NoStream:
		return expectNoStream
	case *streams.AppendReq_Options_Any:
		return expectAny
	case *streams.AppendReq_Options_StreamExists:
		return expectStreamExists
	}
	return int64(min(options.GetRevision(), math.MaxInt64))
}

func success(last *record, withPosition bool) *streams.AppendResp {
	result := &streams.AppendResp_Success{
		CurrentRevisionOption: &streams.AppendResp_Success_NoStream{NoStream: &shared.Empty{}},
		PositionOption:        &streams.AppendResp_Success_NoPosition{NoPosition: &shared.Empty{}},
	}
	if last != nil {
		result.CurrentRevisionOption = &streams.AppendResp_Success_CurrentRevision{CurrentRevision: uint64(last.revision)}
	}
	if last != nil && withPosition {
		result.PositionOption = &streams.AppendResp_Success_Position{
			Position: &streams.AppendResp_Position{CommitPosition: last.offset, PreparePosition: last.offset},
		}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_Success_{Success: result}}
}

func wrongRevision(options *streams.AppendReq_Options, last *record) *streams.AppendResp {
	result := &streams.AppendResp_WrongExpectedVersion{
		CurrentRevisionOption: &streams.AppendResp_WrongExpectedVersion_CurrentNoStream{CurrentNoStream: &shared.Empty{}},
	}
	if last != nil {
		result.CurrentRevisionOption = &streams.AppendResp_WrongExpectedVersion_CurrentRevision{CurrentRevision: uint64(last.revision)}
	}
	switch expectedRevision(options) {
	case expectNoStream:
		result.ExpectedRevisionOption = &streams.AppendResp_WrongExpectedVersion_ExpectedNoStream{ExpectedNoStream: &shared.Empty{}}
	case expectAny:
		result.ExpectedRevisionOption = &streams.AppendResp_WrongExpectedVersion_ExpectedAny{ExpectedAny: &shared.Empty{}}
	case expectStreamExists:
		result.ExpectedRevisionOption = &streams.AppendResp_WrongExpectedVersion_ExpectedStreamExists{ExpectedStreamExists: &shared.Empty{}}
	default:
		result.ExpectedRevisionOption = &streams.AppendResp_WrongExpectedVersion_ExpectedRevision{ExpectedRevision: options.GetRevision()}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_WrongExpectedVersion_{WrongExpectedVersion: result}}
}
