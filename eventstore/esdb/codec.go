package esdb

import (
	"strconv"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/serverfeatures"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// The client takes no dial options or interceptors, so gRPC's codec is the only place between it and the server.
func init() {
	encoding.RegisterCodecV2(mendingCodec{encoding.GetCodecV2(proto.Name)})
}

// mendingCodec rewrites two fields that the log never uses and that the client cannot survive.
// All other messages pass untouched.
type mendingCodec struct{ encoding.CodecV2 }

func (c mendingCodec) Unmarshal(data mem.BufferSlice, message any) error {
	if err := c.CodecV2.Unmarshal(data, message); err != nil {
		return err
	}
	switch message := message.(type) {
	case *streams.ReadResp:
		mendCreated(message.GetEvent().GetEvent())
		mendCreated(message.GetEvent().GetLink())
	case *serverfeatures.SupportedMethods:
		// The client will not connect to a version such as 26.1.0-rc.
		message.EventStoreServerVersion = "0"
	}
	return nil
}

// mendCreated keeps the client from exiting the process, as it does when "created" is not an integer.
func mendCreated(event *streams.ReadResp_ReadEvent_RecordedEvent) {
	if event == nil {
		return
	}
	if _, err := strconv.ParseInt(event.GetMetadata()["created"], 10, 64); err != nil {
		event.Metadata = map[string]string{"created": "0", "type": event.GetMetadata()["type"]}
	}
}
