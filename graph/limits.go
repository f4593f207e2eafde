package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/interlock-mq/interlock/domain/fault"
)

// Limits on one request.
const (
	// MaxRequestBytes bounds its body.
	MaxRequestBytes = 1 << 20
	maxTokens       = 15_000
	maxDepth        = 15
	maxCost         = 250_000
)

// effortCosts are the fields that read git or large values, each priced as so many plain ones.
var effortCosts = map[string]int{
	"Query.simulate": 25_000, "Query.auditReport": 25_000, "Query.events": 10_000, "Query.queue": 1000, "Query.lineage": 250,
	"Query.queueStatus": 200, "Query.queueStatuses": 25_000, "Breakage.culprit": 100,
	"Queue.analytics": 20_000, "Queue.recentMedianWaitSeconds": 50,
	"Query.outgoingWebhooks": 5000, "Query.outgoingWebhook": 100, "Query.webhookDeliveries": 5000,
	"Query.pipelines": 10_000, "Query.pipelineRun": 100, "PipelineRun.output": 100,
	"Queue.probe": 2500, "Queue.examination": 2500, "Candidate.paths": 250, "Evidence.output": 100, "Item.explanation": 10, "Query.tenants": 25_000, "Query.tenant": 1000,
}

// limits refuses an operation that is too deep or too costly, before any of it runs. It prices every field that
// takes "first" by its page, so a list that is added to the schema cannot be forgotten.
type limits struct{}

func (limits) ExtensionName() string                   { return "Limits" }
func (limits) Validate(graphql.ExecutableSchema) error { return nil }

func (limits) MutateOperationContext(_ context.Context, operation *graphql.OperationContext) *gqlerror.Error {
	meter := meter{operation.Variables, map[string]measure{}}
	switch measured := meter.measure(operation.Operation.SelectionSet); {
	case measured.depth > maxDepth:
		return Present(fault.New(fault.ResourceExhausted, "the query is %d levels deep, and the limit is %d", measured.depth, maxDepth))
	case measured.cost > maxCost:
		return Present(fault.New(fault.ResourceExhausted, "the query could return more than %d fields", maxCost).
			Try("ask for smaller pages with first, which is 100 unless given"))
	}
	return nil
}

type measure struct{ depth, cost int }

type meter struct {
	variables map[string]any
	// fragments are measured once each, so that fragments which double each other take no longer than others.
	fragments map[string]measure
}

func (m meter) measure(selections ast.SelectionSet) (total measure) {
	for _, selection := range selections {
		var part measure
		switch selection := selection.(type) {
		case *ast.Field:
			part = m.measureField(selection)
		case *ast.InlineFragment:
			part = m.measure(selection.SelectionSet)
		case *ast.FragmentSpread:
			var measured bool
			if part, measured = m.fragments[selection.Name]; !measured {
				part = m.measure(selection.Definition.SelectionSet)
				m.fragments[selection.Name] = part
			}
		}
		total = measure{max(total.depth, part.depth), min(total.cost+part.cost, maxCost+1)}
	}
	return total
}

func (m meter) measureField(field *ast.Field) measure {
	inner := m.measure(field.SelectionSet)
	if field.Name == "__schema" || field.Name == "__type" {
		// Tools ask for types to a great depth, and the parser has a rule of its own against abuse of that.
		return measure{1, maxCost/25 + inner.cost}
	}
	if field.Definition.Arguments.ForName("first") != nil {
		size := pageSizeDefault
		if first := field.ArgumentMap(m.variables)["first"]; first != nil {
			size, _ = graphql.UnmarshalInt(first)
		}
		inner.cost *= min(max(size, 1), pageSizeMax)
	}
	return measure{inner.depth + 1, inner.cost + max(effortCosts[field.ObjectDefinition.Name+"."+field.Name], 1)}
}
