package graph

import (
	"cmp"
	"context"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/panics"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/interlock-mq/interlock/projections"
)

// ending is why the server ended a subscription. gqlgen has no way to send that which works on every transport.
type ending struct {
	// workers are done before err and resume are read.
	workers conc.WaitGroup
	err     error
	resume  projections.Position
}

type endingKey struct{}

// guardStream follows a subscription's last value with the error that ended it.
func (r *Resolver) guardStream(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	end := &ending{}
	responses := next(context.WithValue(ctx, endingKey{}, end))
	var once sync.Once
	return func(ctx context.Context) *graphql.Response {
		response := responses(withLoaders(ctx, r.Reader))
		if response != nil || ctx.Err() != nil {
			return response
		}
		once.Do(func() {
			if end.workers.Wait(); end.err != nil {
				presented := r.present(ctx, end.err)
				presented.Extensions["after"] = end.resume.String()
				response = &graphql.Response{Errors: gqlerror.List{presented}}
			}
		})
		return response
	}
}

// serveStream runs a stream until the client leaves, its token is revoked, or the server stops. The channel has no
// buffer, so the position that an ending names is that of the last value which the transport took.
func serveStream[T, M any](ctx context.Context, r *Resolver, stream projections.Stream[T], convert func(T) M) <-chan M {
	values := make(chan M)
	end, _ := ctx.Value(endingKey{}).(*ending)
	allowed, stop := context.WithCancelCause(ctx)
	end.workers.Go(func() { stop(r.untilRevoked(allowed)) })
	end.workers.Go(func() {
		defer close(values)
		defer stop(nil)
		panicked := panics.Try(func() {
			end.resume, end.err = stream(allowed, func(value T) error {
				if allowed.Err() != nil {
					return allowed.Err()
				}
				select {
				case values <- convert(value):
					return nil
				case <-allowed.Done():
					return allowed.Err()
				}
			})
		})
		end.err = cmp.Or(panicked.AsError(), context.Cause(allowed), end.err)
	})
	return values
}
