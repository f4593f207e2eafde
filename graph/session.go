package graph

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/sourcegraph/conc"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
)

// maxOperationsPerSocket bounds those that run at once on one WebSocket.
const maxOperationsPerSocket = 100

// session is one authenticated connection: an HTTP request, or a WebSocket and all its operations.
type session struct {
	bearer string
	// isSocket makes each operation count against the rate limit. Any other connection has one, and has been counted.
	isSocket   bool
	operations atomic.Int32
}

type sessionKey struct{}

func sessionOf(ctx context.Context) *session {
	if found, ok := ctx.Value(sessionKey{}).(*session); ok {
		return found
	}
	return &session{}
}

type tokenKey struct{}

// tokenOf is the session's token as it stood when the request, or the socket's operation, began.
func tokenOf(ctx context.Context) access.Token {
	token, _ := ctx.Value(tokenKey{}).(access.Token)
	return token
}

func callerOf(ctx context.Context) access.Caller { return tokenOf(ctx).Caller }

// Authenticate reads an Authorization header, and returns a context in which the API acts for its token.
func (r *Resolver) Authenticate(ctx context.Context, authorization string) (context.Context, access.Token, error) {
	scheme, bearer, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ctx, access.Token{}, fault.New(fault.Unauthenticated, "the request has no token").Try("send the header Authorization: Bearer TOKEN")
	}
	bearer = strings.TrimSpace(bearer)
	token, _, err := r.Commands.Authenticate(ctx, bearer)
	if err != nil {
		return ctx, token, err
	}
	return context.WithValue(context.WithValue(ctx, tokenKey{}, token), sessionKey{}, &session{bearer: bearer}), token, nil
}

// openSocket takes the token from connection_init, since a browser cannot set a WebSocket's headers.
func (r *Resolver) openSocket(ctx context.Context, init transport.InitPayload) (context.Context, *transport.InitPayload, error) {
	if init.Authorization() != "" || sessionOf(ctx).bearer == "" {
		var err error
		if ctx, _, err = r.Authenticate(ctx, init.Authorization()); err != nil {
			const forbidden, tryAgainLater = 4403, 1013
			if fault.CodeOf(err) != fault.Unauthenticated {
				return transport.WithWebsocketCloseCode(ctx, tryAgainLater), nil, errors.New("the token cannot be checked now")
			}
			return transport.WithWebsocketCloseCode(ctx, forbidden), nil, err
		}
	}
	sessionOf(ctx).isSocket = true
	return ctx, nil, nil
}

// guard authorizes each operation, also on a socket whose token has been revoked since it opened.
func (r *Resolver) guard(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	s := sessionOf(ctx)
	token, _, err := r.Commands.Authenticate(ctx, s.bearer)
	if ctx = context.WithValue(ctx, tokenKey{}, token); err == nil {
		err = token.RequireSomewhere(access.Read)
	}
	if err == nil && s.isSocket {
		err = r.Commands.Spend(token)
	}
	if err == nil && s.operations.Add(1) > maxOperationsPerSocket {
		s.operations.Add(-1)
		err = fault.New(fault.ResourceExhausted, "the socket has %d operations running, which is the limit", maxOperationsPerSocket)
	}
	if err != nil {
		return graphql.OneShot(&graphql.Response{Errors: gqlerror.List{r.present(ctx, err)}})
	}
	context.AfterFunc(ctx, func() { s.operations.Add(-1) })
	countAsRunning(ctx)
	switch asked := graphql.GetOperationContext(ctx); {
	case asked.Operation.Operation == ast.Subscription:
		return r.guardStream(ctx, next)
	case asksOnlyOfQueues(asked.Operation):
		return r.rounds.answer(audienceOf(token.Caller, asked), next(ctx))
	}
	return next(ctx)
}

// WhileAuthorized returns a context that ends, with the cause, when ctx's token is revoked, expires or
// gets other roles, or the server stops.
func (r *Resolver) WhileAuthorized(ctx context.Context) (_ context.Context, stop func()) {
	ctx, end := context.WithCancelCause(ctx)
	var watcher conc.WaitGroup
	watcher.Go(func() { end(r.untilRevoked(ctx)) })
	return ctx, func() {
		end(nil)
		watcher.Wait()
	}
}

// untilRevoked returns why a stream must end, or ctx's error.
func (r *Resolver) untilRevoked(ctx context.Context) error {
	for {
		token, changed, err := r.Commands.Authenticate(ctx, sessionOf(ctx).bearer)
		var again <-chan time.Time
		switch {
		case err != nil && fault.CodeOf(err) == fault.Unauthenticated:
			return err
		case err != nil:
			again = time.After(time.Second)
		case !token.Rights().Equal(callerOf(ctx).Rights()):
			return fault.New(fault.Unavailable, "the roles of %s have changed", token.Actor).Try("subscribe again, from where it stopped")
		case !token.ExpiresAt.IsZero():
			again = time.After(time.Until(token.ExpiresAt))
		}
		select {
		case <-changed:
		case <-again:
		case <-r.Stopping:
			return fault.New(fault.Unavailable, "the server is stopping").Try("subscribe again, from where it stopped")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
