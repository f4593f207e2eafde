package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/99designs/gqlgen/graphql"
	"github.com/google/uuid"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/interlock-mq/interlock/domain/fault"
)

// presenter gives every error a published code, and keeps the text of unexpected ones for the server's log.
func presenter(logger *slog.Logger) graphql.ErrorPresenterFunc {
	return func(ctx context.Context, err error) *gqlerror.Error {
		located := graphql.DefaultErrorPresenter(ctx, err)
		known, ok := errors.AsType[*fault.Error](err)
		switch code := fault.CodeOf(err); {
		case ok:
		case code == fault.DeadlineExceeded:
			known = fault.New(code, "the request took too long")
		case code == fault.Cancelled:
			known = fault.New(code, "the request was cancelled")
		case graphql.GetFieldContext(ctx) == nil || isArgumentError(ctx, located):
			known = fault.New(fault.InvalidArgument, "%s", located.Message)
		default:
			reference := uuid.NewString()[:8]
			logger.Error("a request failed", "reference", reference, "path", located.Path.String(), "error", err)
			known = fault.New(fault.Internal, "the server failed").Try("look for %s in the server's log", reference)
		}
		presented := Present(known)
		presented.Path, presented.Locations = located.Path, located.Locations
		return presented
	}
}

// isArgumentError reports whether an error arose in reading a field's arguments, which lengthens its path.
func isArgumentError(ctx context.Context, located *gqlerror.Error) bool {
	return len(located.Path) > len(graphql.GetFieldContext(ctx).Path())
}

// Present is an error as the API shows it.
func Present(known *fault.Error) *gqlerror.Error {
	presented := &gqlerror.Error{Message: known.Message, Extensions: map[string]any{"code": known.Code}, Err: known}
	if known.Hint != "" {
		presented.Extensions["hint"] = known.Hint
	}
	return presented
}

func recovered(_ context.Context, panicked any) error {
	return fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
}
