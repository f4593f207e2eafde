package graph

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"

	"github.com/99designs/gqlgen/graphql"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/projections"
)

// How many of the latest answers are kept. A subscriber who is further behind resolves its own.
const (
	answersKept     = 1024
	answerBytesKept = 8 << 20
)

// audience is the callers who must get the same answers: they ask the same, in one tenant, with the same rights.
type audience [sha256.Size]byte

// audienceOf leaves out the caller's name. Beneath a subscription or a queue only errors have it, and those are never shared.
func audienceOf(caller access.Caller, operation *graphql.OperationContext) audience {
	caller.Actor = ""
	// The variables were decoded from JSON a moment ago, so they encode.
	asked, _ := json.Marshal([]any{caller, operation.RawQuery, operation.OperationName, operation.Variables})
	return sha256.Sum256(asked)
}

// question is what an audience asks of one decision.
type question struct {
	audience
	decision projections.Position
}

type answer struct {
	// data may be read once resolved is closed. It stays nil for an answer that is not to be shared.
	data     json.RawMessage
	resolved chan struct{}
}

// give resolves the answer, for the caller and for those who wait.
func (a *answer) give(ctx context.Context, resolve func() *graphql.Response) *graphql.Response {
	defer close(a.resolved)
	response := resolve()
	// What a caller resolved as it was leaving may lack parts.
	if response != nil && len(response.Errors) == 0 && response.HasNext == nil && ctx.Err() == nil {
		// gqlgen uses the buffer again.
		a.data = bytes.Clone(response.Data)
	}
	return response
}

// take waits for the answer, and calls resolve if it is not to be shared. It returns nil if ctx ends.
func (a *answer) take(ctx context.Context, resolve func() *graphql.Response) *graphql.Response {
	select {
	case <-a.resolved:
	case <-ctx.Done():
		return nil
	}
	if a.data == nil {
		return resolve()
	}
	return &graphql.Response{Data: a.data}
}

// answers has each question resolved once, so that neither that work nor its reads grow with the subscribers.
// The zero value is ready for use.
type answers struct {
	mu    sync.Mutex
	known map[question]*answer
	// kept are the resolved ones, oldest first, and bytes their size.
	kept  []question
	bytes int
}

// share calls resolve, unless another subscriber has the answer or is about to. It returns nil if ctx ends.
func (a *answers) share(ctx context.Context, asked question, resolve func() *graphql.Response) *graphql.Response {
	shared, first := a.claim(asked)
	if !first {
		return shared.take(ctx, resolve)
	}
	defer a.keep(asked, shared)
	return shared.give(ctx, resolve)
}

func (a *answers) claim(asked question) (_ *answer, first bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if shared := a.known[asked]; shared != nil {
		return shared, false
	}
	if a.known == nil {
		a.known = map[question]*answer{}
	}
	a.known[asked] = &answer{resolved: make(chan struct{})}
	return a.known[asked], true
}

func (a *answers) keep(asked question, shared *answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.kept, a.bytes = append(a.kept, asked), a.bytes+len(shared.data)
	for ; len(a.kept) > answersKept || a.bytes > answerBytesKept; a.kept = a.kept[1:] {
		a.bytes -= len(a.known[a.kept[0]].data)
		delete(a.known, a.kept[0])
	}
}
