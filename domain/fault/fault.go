// Package fault defines the errors that users are shown: a stable code, the cause, and what to try.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// Code classifies an error for programs. The values are published in the API.
type Code string

// The published codes.
const (
	InvalidArgument    Code = "INVALID_ARGUMENT"
	NotFound           Code = "NOT_FOUND"
	AlreadyExists      Code = "ALREADY_EXISTS"
	FailedPrecondition Code = "FAILED_PRECONDITION"
	Aborted            Code = "ABORTED"
	Unauthenticated    Code = "UNAUTHENTICATED"
	PermissionDenied   Code = "PERMISSION_DENIED"
	ResourceExhausted  Code = "RESOURCE_EXHAUSTED"
	Unavailable        Code = "UNAVAILABLE"
	DeadlineExceeded   Code = "DEADLINE_EXCEEDED"
	Cancelled          Code = "CANCELLED"
	Internal           Code = "INTERNAL"
)

// Error is an error whose Message and Hint are safe to show to the caller.
type Error struct {
	Code    Code
	Message string
	// Hint says what to try, and may be empty.
	Hint string
	// Cause is for logs and errors.Is. It is never shown.
	Cause error
}

// New formats an error.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Try returns a copy of e that says what to try.
func (e *Error) Try(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// Because returns a copy of e that wraps cause.
func (e *Error) Because(cause error) *Error {
	caused := *e
	caused.Cause = cause
	return &caused
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// CodeOf classifies any non-nil error. One that nobody classified is Internal.
func CodeOf(err error) Code {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Code
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return DeadlineExceeded
	case errors.Is(err, context.Canceled):
		return Cancelled
	}
	return Internal
}

// Is reports whether there is an error, and it has a code.
func Is(err error, code Code) bool { return err != nil && CodeOf(err) == code }
