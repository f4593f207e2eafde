package graph

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/sourcegraph/conc"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// crowd asks one query, whose answer is the number of the resolution that made it.
type crowd struct {
	rounds
	conc.WaitGroup
	resolutions atomic.Int32
	proceed     chan struct{}
}

// ask returns once the caller is waiting. The answer is there after Wait.
func (c *crowd) ask(ctx context.Context, got *string) {
	c.Go(func() {
		*got = string(c.answer(audience{}, func(ctx context.Context) *graphql.Response {
			if ctx.Err() != nil {
				return saying("too late")
			}
			number := c.resolutions.Add(1)
			<-c.proceed
			return saying(strconv.Itoa(int(number)))
		})(ctx).Data)
	})
	synctest.Wait()
}

func TestThoseWhoAskDuringAnAnswerShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, got := &crowd{proceed: make(chan struct{})}, make([]string, 5)
		for i := range 4 {
			c.ask(t.Context(), &got[i])
		}
		c.proceed <- struct{}{}
		synctest.Wait()
		c.ask(t.Context(), &got[4])
		close(c.proceed)
		c.Wait()
		if want := []string{"1", "2", "2", "2", "3"}; !slices.Equal(got, want) || len(c.latest) != 0 {
			t.Errorf("got the answers %q with %d rounds remembered, want %q and none", got, len(c.latest), want)
		}
	})
}

func TestACallerWhoLeavesSpoilsNoAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, got := &crowd{proceed: make(chan struct{})}, make([]string, 4)
		leaving, leave := context.WithCancel(t.Context())
		for i, ctx := range []context.Context{t.Context(), leaving, leaving, t.Context()} {
			c.ask(ctx, &got[i])
		}
		leave()
		close(c.proceed)
		c.Wait()
		if want := []string{"1", "too late", "too late", "2"}; !slices.Equal(got, want) {
			t.Errorf("got the answers %q, want %q", got, want)
		}
	})
}

func TestASlowAnswerDoesNotHoldUpTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, got := &crowd{proceed: make(chan struct{})}, make([]string, 2)
		c.ask(t.Context(), &got[0])
		c.ask(t.Context(), &got[1])
		<-time.After(maxRoundWait)
		synctest.Wait()
		if begun := c.resolutions.Load(); begun != 2 {
			t.Errorf("%d answers are being resolved, want 2", begun)
		}
		close(c.proceed)
		c.Wait()
	})
}

func TestOnlyQueriesOfQueuesAreShared(t *testing.T) {
	for query, want := range map[string]bool{
		`{ queue(name: "a") { name } all: queues { nodes { name } } }`: true,
		`{ queue(name: "a") { name } viewer { actor } }`:               false,
		`{ queue: viewer { actor } }`:                                  false,
		`{ ... { viewer { actor } } }`:                                 false,
		`mutation { queue }`:                                           false,
	} {
		document, err := parser.ParseQuery(&ast.Source{Input: query})
		if err != nil {
			t.Fatal(err)
		}
		if got := asksOnlyOfQueues(document.Operations[0]); got != want {
			t.Errorf("%s is shared: %t, want %t", query, got, want)
		}
	}
}
