package graph

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"

	"github.com/99designs/gqlgen/graphql"
	"github.com/google/uuid"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/interlock-mq/interlock/domain/fault"
)

// mistypedLiteral matches the parser's messages that would repeat a secret. Their location already points at the value.
var mistypedLiteral = regexp.MustCompile(`(?s)^(?:(String cannot represent a non string value):|(Expected value of type "[^"]*"), found) .*`)

// presentRequestError presents what gqlgen reports. An error outside any field is about the request itself.
func (r *Resolver) presentRequestError(ctx context.Context, err error) *gqlerror.Error {
	located := graphql.DefaultErrorPresenter(ctx, err)
	if fault.CodeOf(err) == fault.Internal && (graphql.GetFieldContext(ctx) == nil || isArgumentError(ctx, located)) {
		err = fault.New(fault.InvalidArgument, "%s", mistypedLiteral.ReplaceAllString(located.Message, "$1$2"))
	}
	presented := r.present(ctx, err)
	presented.Path, presented.Locations = located.Path, located.Locations
	return presented
}

// present gives every error a published code, and keeps the text of an unexpected one for the server's log.
func (r *Resolver) present(ctx context.Context, err error) *gqlerror.Error {
	known, ok := errors.AsType[*fault.Error](err)
	switch code := fault.CodeOf(err); {
	case ok:
	case code == fault.DeadlineExceeded:
		known = fault.New(code, "the request took too long")
	case code == fault.Cancelled:
		known = fault.New(code, "the request was cancelled")
	default:
		reference := uuid.NewString()[:8]
		r.Logger.Error("a request failed", "reference", reference, "path", graphql.GetPath(ctx).String(), "error", err)
		known = fault.New(fault.Internal, "the server failed").Try("look for %s in the server's log", reference)
	}
	return Present(known)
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
