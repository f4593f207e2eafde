package client

import (
	"errors"
	"fmt"
)

// Code classifies an error for programs. It is the API's extensions.code.
type Code string

// The codes.
const (
	CodeInvalidArgument    Code = "INVALID_ARGUMENT"
	CodeNotFound           Code = "NOT_FOUND"
	CodeAlreadyExists      Code = "ALREADY_EXISTS"
	CodeFailedPrecondition Code = "FAILED_PRECONDITION"
	// CodeAborted means that an expected version was stale.
	CodeAborted           Code = "ABORTED"
	CodeUnauthenticated   Code = "UNAUTHENTICATED"
	CodePermissionDenied  Code = "PERMISSION_DENIED"
	CodeResourceExhausted Code = "RESOURCE_EXHAUSTED"
	// CodeUnavailable means that the server, or something that it needs, did not answer.
	CodeUnavailable      Code = "UNAVAILABLE"
	CodeDeadlineExceeded Code = "DEADLINE_EXCEEDED"
	CodeCancelled        Code = "CANCELLED"
	CodeInternal         Code = "INTERNAL"
)

// Error is the server's refusal of a request, or the failure to get an answer from it.
type Error struct {
	Code    Code
	Message string
	// Hint says what to try, and may be empty.
	Hint string
	// OutcomeUnknown is true when a mutation may have arrived and no answer came back, so it may have taken effect.
	OutcomeUnknown bool

	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the network's or the context's error, if there was one.
func (e *Error) Unwrap() error { return e.cause }

// CodeOf returns the code of the *Error that err wraps, or "" if it wraps none.
func CodeOf(err error) Code {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Code
	}
	return ""
}

func noQueue(name string) error {
	return &Error{Code: CodeNotFound, Message: fmt.Sprintf("there is no queue named %.80q", name), Hint: "interlock queue list"}
}

func noItem(queue, item string) error {
	return &Error{Code: CodeNotFound, Message: fmt.Sprintf("the queue %s has no item %.200q", queue, item), Hint: "interlock queue items " + queue}
}

func noCandidate(id string) error {
	return &Error{Code: CodeNotFound, Message: fmt.Sprintf("there is no candidate %.200q", id), Hint: "interlock queue candidate list QUEUE"}
}
