package server_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
)

type page struct {
	Nodes []json.RawMessage
	Edges []struct {
		Cursor string
		Node   json.RawMessage
	}
	PageInfo struct {
		HasNextPage bool
		EndCursor   *string
	}
}

func connections() []field {
	return slices.DeleteFunc(fieldsWithArguments(), func(f field) bool { return f.definition().Arguments.ForName("first") == nil })
}

func (c caller) page(f field, arguments object) page {
	c.t.Helper()
	node := ownValues(schema.Types[f.definition().Type.Name()].Fields.ForName("nodes").Type)
	selection := fmt.Sprintf("{ nodes %s edges { cursor node %[1]s } pageInfo { hasNextPage endCursor } }", node)
	return pick[page](c.ask(f.document(arguments, selection), arguments), f.path())
}

// everyPage joins the pages of a list, up to a bound that only a list without end reaches.
func (c caller) everyPage(f field, arguments object) (nodes []json.RawMessage) {
	c.t.Helper()
	arguments = maps.Clone(arguments)
	for range 1000 {
		got := c.page(f, arguments)
		if len(got.Nodes) > arguments["first"].(int) {
			c.t.Errorf("%s with %v has %d entries", f, arguments, len(got.Nodes))
		}
		if nodes = append(nodes, got.Nodes...); !got.PageInfo.HasNextPage {
			break
		}
		arguments["after"] = got.PageInfo.EndCursor
	}
	return nodes
}

func TestEveryConnectionPages(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	foreign := *h.page(field{"Queue", "bypasses"}, object{}).PageInfo.EndCursor
	for _, f := range connections() {
		t.Run(f.String(), func(t *testing.T) {
			c := caller{t, h.url, h.token}
			given := func(name string, value any) object { return with(h.arguments(f), name, value) }
			whole := c.page(f, given("first", 200))
			if len(whole.Nodes) < 2 || whole.PageInfo.HasNextPage {
				t.Fatalf("got %+v, want one page with several entries", whole)
			}
			for _, size := range []int{1, 2, 7} {
				equal(t, fmt.Sprint("pages of ", size), encode(t, c.everyPage(f, given("first", size))), encode(t, whole.Nodes))
			}
			for _, i := range []int{0, len(whole.Edges) / 2, len(whole.Edges) - 1} {
				edge := whole.Edges[i]
				rest := c.page(f, with(given("first", 200), "after", edge.Cursor))
				equal(t, "an edge's node", string(edge.Node), string(whole.Nodes[i]))
				equal(t, "what follows an edge", encode(t, rest.Nodes), encode(t, whole.Nodes[i+1:]))
			}
			empty := c.page(f, given("first", 0))
			equal(t, "a page of none", fmt.Sprint(len(empty.Nodes), empty.PageInfo.HasNextPage), "0 true")

			for _, size := range []int{-1, 1001} {
				c.call(f, given("first", size)).refused("a bad size", fault.InvalidArgument, "from 0 to 1000")
			}
			c.call(f, given("first", 1<<40)).refused("a size beyond 32 bits", fault.InvalidArgument, "")
			bad := []string{"nonsense", "!", whole.Edges[0].Cursor + "!"}
			if f.name != "bypasses" {
				bad = append(bad, foreign)
			}
			for _, cursor := range bad {
				c.call(f, given("after", cursor)).refused("the cursor "+cursor, fault.InvalidArgument, "")
			}
			c.survivesAlteredCursors(f, h.arguments(f), whole.Edges[0].Cursor)
		})
	}
}

// survivesAlteredCursors sends cursors that have the list's own form, and a place that it could not have given.
func (c caller) survivesAlteredCursors(f field, arguments object, cursor string) {
	c.t.Helper()
	decoded, _ := base64.RawURLEncoding.DecodeString(cursor)
	kind := string(decoded[:slices.Index(decoded, ':')+1])
	for _, place := range []string{"", "-5", "9223372036854775807", "-9223372036854775808", "\x00", "\xff"} {
		answer := c.call(f, with(arguments, "after", base64.RawURLEncoding.EncodeToString([]byte(kind+place))))
		if code := answer.code(); code != "" && code != fault.InvalidArgument {
			c.t.Errorf("after %q: got %s", kind+place, answer.body)
		}
	}
}

func TestACursorKeepsItsPlaceAsTheListGrows(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.operate("app", "FROZEN").ok()
	s.enqueue("app", "a", "b", "c")
	items := field{"Queue", "items"}
	oldest := s.page(items, object{"first": 1}).PageInfo.EndCursor
	newest := s.page(items, object{"first": 1, "newestFirst": true}).PageInfo.EndCursor
	s.mutate("removeItem", object{"queue": "app", "item": "a"}).ok()
	s.enqueue("app", "d")

	changes := func(arguments object) string {
		return fmt.Sprint(pick[[]struct{ Change string }](s.ask(items.document(arguments, "{ nodes { change } }"), arguments), "queue.items.nodes"))
	}
	equal(t, "after the oldest", changes(object{"after": oldest}), "[{b} {c} {d}]")
	equal(t, "after the newest", changes(object{"after": newest, "newestFirst": true}), "[{b} {a}]")
}
