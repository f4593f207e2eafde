package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/interlock-mq/interlock/domain/access"
)

// narrowing are the root fields that name no queue, and by themselves leave out what the caller may not read.
var narrowing = map[string]bool{
	"Query.viewer": true, "Query.server": true, "Query.queues": true, "Query.candidate": true, "Query.runners": true,
	"Query.checkRequests": true, "Query.events": true, "Subscription.events": true, "Query.__schema": true, "Query.__type": true,
}

// guardRootField is the least that every field asks, so that one which is added later is closed until it is opened:
// the permission to read the queue that it names, or else the whole tenant. What lies beneath a field stays in its queue.
func guardRootField(ctx context.Context, next graphql.Resolver) (any, error) {
	field := graphql.GetFieldContext(ctx)
	if field.Object != "Query" && field.Object != "Mutation" && field.Object != "Subscription" {
		return next(ctx)
	}
	coordinate := field.Object + "." + field.Field.Name
	name := namedQueue(coordinate, field.Field.ArgumentMap(graphql.GetOperationContext(ctx).Variables))
	if name != "" || !narrowing[coordinate] {
		if err := callerOf(ctx).RequireOn(access.Read, name); err != nil {
			return nil, err
		}
	}
	return next(ctx)
}

func namedQueue(coordinate string, arguments map[string]any) string {
	named := arguments["queue"]
	if input, isObject := arguments["input"].(map[string]any); isObject {
		named = input["queue"]
	} else if coordinate == "Query.queue" {
		named = arguments["name"]
	}
	name, _ := named.(string)
	return name
}
