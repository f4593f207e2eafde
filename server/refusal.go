package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/graph"
)

var refusalStatuses = map[fault.Code]int{
	fault.InvalidArgument: http.StatusBadRequest, fault.Unauthenticated: http.StatusUnauthorized, fault.PermissionDenied: http.StatusForbidden,
	fault.NotFound: http.StatusNotFound, fault.ResourceExhausted: http.StatusRequestEntityTooLarge, fault.Unavailable: http.StatusServiceUnavailable,
	fault.FailedPrecondition: http.StatusConflict,
}

// errServerFailed stands for any error that is not fit to be shown.
var errServerFailed = fault.New(fault.Internal, "the server failed").Try("see the server's log")

// refuse answers in the form of a GraphQL error, so that clients have one form to read.
func (s *server) refuse(w http.ResponseWriter, err error) {
	known, ok := errors.AsType[*fault.Error](err)
	if !ok {
		s.Logger.Error("a request failed", "error", err)
		known = errServerFailed
	}
	if throttled, is := errors.AsType[commands.Throttled](err); is {
		w.Header().Set("Retry-After", strconv.Itoa(throttled.RetryAfterSeconds))
		s.refuseWith(w, http.StatusTooManyRequests, known)
		return
	}
	s.refuseWith(w, cmp.Or(refusalStatuses[known.Code], http.StatusInternalServerError), known)
}

func (s *server) refuseWith(w http.ResponseWriter, status int, known *fault.Error) {
	if known.Code == fault.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct {
		Errors gqlerror.List `json:"errors"`
	}{gqlerror.List{graph.Present(known)}})
}
