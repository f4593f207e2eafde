package graph

import (
	"context"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/interlock-mq/interlock/graph/generated"
)

const (
	cachedQueries = 200
	// socketInitTimeout is how long a WebSocket may stay open without a token.
	socketInitTimeout = 10 * time.Second
	pingInterval      = 15 * time.Second
)

// Handler serves the API. A request must have been through Authenticate, unless it opens a WebSocket.
func (r *Resolver) Handler() http.Handler {
	server := handler.New(generated.NewExecutableSchema(generated.Config{Resolvers: root{r}}))
	// The first that fits a request takes it, and POST fits a request for a stream too.
	server.AddTransport(socketTransport{transport.Websocket{
		InitFunc: r.openSocket, InitTimeout: socketInitTimeout, PingPongInterval: pingInterval, KeepAlivePingInterval: pingInterval,
	}})
	server.AddTransport(transport.SSE{KeepAlivePingInterval: pingInterval})
	server.AddTransport(transport.Options{})
	server.AddTransport(transport.GET{})
	server.AddTransport(transport.POST{})

	server.SetQueryCache(lru.New[*ast.QueryDocument](cachedQueries))
	server.SetParserTokenLimit(maxTokens)
	server.SetErrorPresenter(r.presentRequestError)
	server.SetRecoverFunc(recovered)
	server.Use(extension.Introspection{})
	server.Use(limits{})

	server.AroundOperations(r.guard)
	server.AroundFields(guardRootField)
	// Mutations run one after another, and each must see what those before it did.
	server.AroundRootFields(func(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
		return next(withLoaders(ctx, r.Reader))
	})
	return server
}
