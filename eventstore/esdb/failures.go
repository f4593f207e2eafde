package esdb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock-mq/interlock/eventstore"
)

// hasClientCode stands in for esdb.FromError, which does not unwrap.
func hasClientCode(err error, wanted ...esdb.ErrorCode) bool {
	failure, found := errors.AsType[*esdb.Error](err)
	return found && slices.Contains(wanted, failure.Code())
}

// hasStatus also serves the bare gRPC errors of reads that fail on opening and of dropped subscriptions.
func hasStatus(err error, wanted ...codes.Code) bool {
	return slices.Contains(wanted, status.Code(err))
}

// isMissingStream tells the server's word that a stream is missing from a NotFound status, which the client reports
// alike and which is a follower's refusal.
func isMissingStream(err error) bool {
	return hasClientCode(err, esdb.ErrorCodeResourceNotFound) && !hasStatus(err, codes.NotFound)
}

// mayPass reports whether the same request could succeed later. Any doubt counts as yes, since every exchange is
// safe to repeat and the client often loses the real status.
func mayPass(err error) bool {
	return !errors.Is(err, errProtocol) && !errors.Is(err, eventstore.ErrUnknownPosition) &&
		!hasClientCode(err, esdb.ErrorCodeWrongExpectedVersion, esdb.ErrorCodeStreamDeleted) &&
		!hasStatus(err, codes.Unauthenticated, codes.PermissionDenied, codes.InvalidArgument, codes.Unimplemented)
}

// blamesConnection reports whether a client must not be used again after err.
func blamesConnection(err error, callerLeft bool) bool {
	interrupted := hasStatus(err, codes.Canceled, codes.DeadlineExceeded) || errors.Is(err, context.Canceled)
	return err != nil && mayPass(err) && !hasStatus(err, codes.Aborted) && (!callerLeft || !interrupted)
}

func explainRefusal(err error) error {
	switch {
	case hasClientCode(err, esdb.ErrorCodeWrongExpectedVersion):
		return eventstore.ErrConflict
	case hasClientCode(err, esdb.ErrorCodeStreamDeleted):
		return errors.New("the stream was deleted in EventStoreDB; restore it from a backup")
	case hasStatus(err, codes.Unauthenticated):
		return errors.New("EventStoreDB did not accept the user name and password, or the certificate, in its URL")
	case hasStatus(err, codes.PermissionDenied):
		return fmt.Errorf("EventStoreDB denied access: its user must be able to read $all, and to read and write %s* streams",
			eventstore.StreamPrefix)
	case hasStatus(err, codes.InvalidArgument, codes.Unimplemented):
		return fmt.Errorf("EventStoreDB refused the request: %s", describe(err))
	}
	return err
}

// describe prefers the server's or the transport's words to the client's many layers around them.
func describe(err error) string {
	var remote interface{ GRPCStatus() *status.Status }
	if errors.As(err, &remote) {
		return fmt.Sprintf("%s: %s", remote.GRPCStatus().Code(), remote.GRPCStatus().Message())
	}
	return err.Error()
}
