package client_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/client"
)

func page(endCursor string, hasNext bool, names ...string) http.HandlerFunc {
	nodes := `{"name":"` + strings.Join(names, `"},{"name":"`) + `"}`
	return answer(200, fmt.Sprintf(`{"data":{"queues":{"nodes":[%s],"pageInfo":{"hasNextPage":%t,"endCursor":%q}}}}`, nodes, hasNext, endCursor))
}

func TestListsFetchOnlyThePagesThatAreRead(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		limit          int
		names, cursors string
	}{{0, "abcd", "BC"}, {2, "ab", ""}, {3, "abc", "B"}, {9, "abcd", "BC"}} {
		api := newStandIn(t, page("B", true, "a", "b"), page("C", true, "c"), page("D", false, "d"))
		queues, err := client.Collect(api.Queues(t.Context(), client.QueueFilter{}), test.limit)
		var names, cursors string
		for _, queue := range queues {
			names += queue.Name
		}
		for _, sent := range api.received()[1:] {
			cursors += *sent.Variables.After
		}
		if err != nil || names != test.names || cursors != test.cursors {
			t.Errorf("limit %d: got %q after the cursors %q (%v), want %q after %q", test.limit, names, cursors, err, test.names, test.cursors)
		}
	}
}

func TestFailedPageFailsTheList(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, page("A", true, "a"), answer(200, `{"errors":[{"message":"revoked","extensions":{"code":"UNAUTHENTICATED"}}]}`))
	queues, err := client.Collect(api.Queues(t.Context(), client.QueueFilter{}), 0)
	if client.CodeOf(err) != client.CodeUnauthenticated || queues != nil {
		t.Errorf("got %v, %v; want no queues and the second page's error", queues, err)
	}
}
