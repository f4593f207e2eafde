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

// relay carries a subscription's values from its stream to its transport, and then why the server ended it. gqlgen
// has no way to send that which works on every transport.
type relay struct {
	// offers is nil for a subscription that was refused. It has no buffer, so the position that an ending names is
	// that of the last value which the transport took.
	offers chan offer
	// workers are done before err and resume are read.
	workers conc.WaitGroup
	err     error
	resume  projections.Position
}

// offer is a stream's next value.
type offer struct {
	// decision, unless nil, is the end of the decision that the value shows, to every subscriber alike.
	decision *projections.Position
	// stage puts the value where gqlgen takes the next one to resolve.
	stage func()
}

type relayKey struct{}

// guardStream answers with a subscription's values, and then with the error that ended it.
func (r *Resolver) guardStream(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	line := &relay{}
	responses := next(context.WithValue(ctx, relayKey{}, line))
	if line.offers == nil {
		return responses
	}
	audience := audienceOf(callerOf(ctx), graphql.GetOperationContext(ctx))
	ending := sync.OnceValue(func() graphql.ResponseHandler {
		line.workers.Wait()
		presented := r.present(ctx, line.err)
		presented.Extensions["after"] = line.resume.String()
		return graphql.OneShot(&graphql.Response{Errors: gqlerror.List{presented}})
	})
	return func(ctx context.Context) *graphql.Response {
		offered, open := <-line.offers
		resolve := func() *graphql.Response {
			if panicked := panics.Try(offered.stage); panicked != nil {
				return &graphql.Response{Errors: gqlerror.List{r.present(ctx, panicked.AsError())}}
			}
			return responses(withLoaders(ctx, r.Reader))
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case !open:
			return ending()(ctx)
		case offered.decision == nil:
			return resolve()
		}
		return ticketed(ctx, r.answers.share(ctx, question{audience, *offered.decision}, resolve))
	}
}

// serveStream runs a stream until the client leaves, its token is revoked, or the server stops. With decisionOf nil,
// no answer is shared.
func serveStream[T, M any](
	ctx context.Context, r *Resolver, stream projections.Stream[T], convert func(T) M, decisionOf func(T) *projections.Position,
) <-chan M {
	staged := make(chan M, 1)
	line, _ := ctx.Value(relayKey{}).(*relay)
	line.offers = make(chan offer)
	allowed, stop := context.WithCancelCause(ctx)
	line.workers.Go(func() { stop(r.untilRevoked(allowed)) })
	line.workers.Go(func() {
		defer close(line.offers)
		defer stop(nil)
		panicked := panics.Try(func() {
			line.resume, line.err = stream(allowed, func(value T) error {
				if allowed.Err() != nil {
					return allowed.Err()
				}
				next := offer{stage: func() { staged <- convert(value) }}
				if decisionOf != nil {
					next.decision = decisionOf(value)
				}
				select {
				case line.offers <- next:
					return nil
				case <-allowed.Done():
					return allowed.Err()
				}
			})
		})
		line.err = cmp.Or(panicked.AsError(), context.Cause(allowed), line.err)
	})
	return staged
}
