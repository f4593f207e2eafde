package graph

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/99designs/gqlgen/graphql"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/projections"
)

// request describes the mutation being resolved, so that a resend of it can be told from another use of its key.
func request(ctx context.Context, idempotencyKey *string) commands.Request {
	field := graphql.GetFieldContext(ctx)
	// The arguments were decoded from JSON a moment ago, so they encode.
	arguments, _ := json.Marshal(field.Args)
	digest := sha256.Sum256(append([]byte(field.Field.Name), arguments...))
	return commands.Request{Caller: callerOf(ctx), IdempotencyKey: valueOf(idempotencyKey), Digest: hex.EncodeToString(digest[:8])}
}

// present is the view of one of the caller's queues as it is now.
func present(ctx context.Context, name string) projections.View {
	return projections.View{Key: queue.Key{Tenant: callerOf(ctx).Tenant, Name: name}}
}

// readBack reads what a mutation changed, once the read models have it. The change is stored whatever happens here,
// so a failure gives null and not an error.
func readBack[T any](ctx context.Context, r *Resolver, position projections.Position, read func() (*T, error)) *T {
	r.Reader.Await(ctx, position)
	value, err := read()
	if err != nil {
		return nil
	}
	return value
}
