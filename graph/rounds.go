package graph

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

// maxRoundWait keeps one slow answer from holding up the next.
const maxRoundWait = time.Second

// rounds has an audience's queries resolved one at a time, each for all who came meanwhile, so that a page which
// many have open costs no more reads than one asker in a loop. Nobody joins a round that has begun, so no answer is
// older than its query. The zero value is ready for use.
type rounds struct {
	mu     sync.Mutex
	latest map[audience]*round
}

type round struct {
	answer
	begun bool
}

// asksOnlyOfQueues reports whether an operation is a query whose answer cannot depend on the caller's name.
func asksOnlyOfQueues(operation *ast.OperationDefinition) bool {
	return operation.Operation == ast.Query && !slices.ContainsFunc(operation.SelectionSet, func(selection ast.Selection) bool {
		field, isField := selection.(*ast.Field)
		return !isField || field.Name != "queue" && field.Name != "queues"
	})
}

// answer gives a query's responses. Only deferred fields make more than one, and those are not shared.
func (r *rounds) answer(who audience, own graphql.ResponseHandler) graphql.ResponseHandler {
	var asked, resolvedOwn bool
	return func(ctx context.Context) *graphql.Response {
		switch {
		case resolvedOwn:
			return own(ctx)
		case asked:
			return nil
		}
		asked = true
		resolve := func() *graphql.Response {
			resolvedOwn = true
			return own(ctx)
		}
		if response := r.share(ctx, who, resolve); response != nil {
			return response
		}
		// The time is up, and the resolvers have the error that says so.
		return resolve()
	}
}

// share calls resolve, unless another caller is waiting to. It returns nil if ctx ends meanwhile.
func (r *rounds) share(ctx context.Context, who audience, resolve func() *graphql.Response) *graphql.Response {
	joined, earlier, first := r.join(who)
	if !first {
		return joined.take(ctx, resolve)
	}
	defer r.forget(who, joined)
	if earlier != nil {
		select {
		case <-earlier.resolved:
		case <-time.After(maxRoundWait):
		case <-ctx.Done():
		}
	}
	r.mu.Lock()
	joined.begun = true
	r.mu.Unlock()
	return joined.give(ctx, resolve)
}

func (r *rounds) join(who audience) (joined, earlier *round, first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier = r.latest[who]; earlier != nil && !earlier.begun {
		return earlier, nil, false
	}
	if r.latest == nil {
		r.latest = map[audience]*round{}
	}
	r.latest[who] = &round{answer: answer{resolved: make(chan struct{})}}
	return r.latest[who], earlier, true
}

func (r *rounds) forget(who audience, ended *round) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest[who] == ended {
		delete(r.latest, who)
	}
}
