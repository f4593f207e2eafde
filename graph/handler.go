package graph

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/graph/generated"
)

const cachedQueries = 200

// Handler serves the API to requests that have been through WithCaller.
func Handler(resolver *Resolver, logger *slog.Logger) http.Handler {
	server := handler.New(generated.NewExecutableSchema(generated.Config{Resolvers: root{resolver}}))
	server.AddTransport(transport.Options{})
	server.AddTransport(transport.GET{})
	server.AddTransport(transport.POST{})

	server.SetQueryCache(lru.New[*ast.QueryDocument](cachedQueries))
	server.SetParserTokenLimit(maxTokens)
	server.SetErrorPresenter(presenter(logger))
	server.SetRecoverFunc(recovered)
	server.Use(extension.Introspection{})
	server.Use(limits{})

	server.AroundOperations(func(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
		if refusal, refused := errors.AsType[*fault.Error](callerOf(ctx).Require(access.Read)); refused {
			return graphql.OneShot(&graphql.Response{Errors: gqlerror.List{Present(refusal)}})
		}
		return next(ctx)
	})
	// Mutations run one after another, and each must see what those before it did.
	server.AroundRootFields(func(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
		return next(withLoaders(ctx, resolver.Reader))
	})
	return server
}
