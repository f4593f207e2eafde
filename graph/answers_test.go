package graph

import (
	"context"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/projections"
)

func TestOnlyTheCallersNameIsNoPartOfAnAudience(t *testing.T) {
	type asking struct {
		access.Caller
		graphql.OperationContext
	}
	audienceAfter := func(change func(*asking)) audience {
		var a asking
		a.Tenant, a.Actor, a.Role, a.RawQuery, a.Variables = "one", "ann", access.Viewer, "query", map[string]any{"queue": "app"}
		change(&a)
		return audienceOf(a.Caller, &a.OperationContext)
	}
	for name, change := range map[string]func(*asking){
		"name":      func(a *asking) { a.Actor = "bob" },
		"tenant":    func(a *asking) { a.Tenant = "two" },
		"role":      func(a *asking) { a.Role = access.Admin },
		"grant":     func(a *asking) { a.Grants = []access.Grant{{Role: access.Admin, Queue: "app"}} },
		"query":     func(a *asking) { a.RawQuery = "other" },
		"operation": func(a *asking) { a.OperationName = "other" },
		"variable":  func(a *asking) { a.Variables["queue"] = "other" },
	} {
		if same := audienceAfter(change) == audienceAfter(func(*asking) {}); same != (name == "name") {
			t.Errorf("with another %s, the audience is the same: %t", name, same)
		}
	}
}

func askAbout(ctx context.Context, a *answers, decision int, own *graphql.Response) string {
	asked := question{decision: projections.Position{Commit: uint64(decision)}}
	return string(a.share(ctx, asked, func() *graphql.Response { return own }).Data)
}

func saying(data string) *graphql.Response { return &graphql.Response{Data: []byte(data)} }

func TestOnlyAWholeAnswerIsShared(t *testing.T) {
	left, leave := context.WithCancel(t.Context())
	leave()
	for name, test := range map[string]struct {
		ctx    context.Context
		errors gqlerror.List
		want   string
	}{
		"a whole one":              {t.Context(), nil, "first"},
		"one with an error":        {t.Context(), gqlerror.List{{Message: "ann may not"}}, "second"},
		"one of a caller who left": {left, nil, "second"},
	} {
		var a answers
		first := &graphql.Response{Data: []byte("first"), Errors: test.errors}
		askAbout(test.ctx, &a, 1, first)
		copy(first.Data, "later")
		if got := askAbout(t.Context(), &a, 1, saying("second")); got != test.want {
			t.Errorf("after %s, the next subscriber got %q, want %q", name, got, test.want)
		}
	}
}

func TestOldAnswersAreForgotten(t *testing.T) {
	for kept, data := range map[int]string{answersKept: "small", 2: strings.Repeat("x", answerBytesKept/2)} {
		var a answers
		for decision := range kept + 1 {
			askAbout(t.Context(), &a, decision, saying(data))
		}
		if askAbout(t.Context(), &a, 1, saying("anew")) != data || askAbout(t.Context(), &a, 0, saying("anew")) != "anew" {
			t.Errorf("of answers of %d bytes, the latest %d are not the ones kept", len(data), kept)
		}
	}
}
