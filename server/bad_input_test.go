package server_test

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// textInputs are the scalars that are written as a string.
var textInputs = []string{"String", "ID", "Time", "LogPosition"}

// withText yields a valid value again and again, each time with text in another of the places that take a string.
func withText(of *ast.Type, valid any, text string) iter.Seq2[string, any] {
	return func(yield func(place string, altered any) bool) {
		definition := schema.Types[of.Name()]
		switch {
		case of.Elem != nil:
			var first any
			if entries, _ := valid.([]object); len(entries) > 0 {
				first = entries[0]
			}
			for place, altered := range withText(of.Elem, first, text) {
				if !yield(place, []any{altered}) {
					return
				}
			}
		case slices.Contains(textInputs, definition.Name):
			yield("", text)
		default:
			fields, _ := valid.(object)
			for _, inner := range definition.Fields {
				for place, altered := range withText(inner.Type, fields[inner.Name], text) {
					if !yield("."+inner.Name+place, with(fields, inner.Name, altered)) {
						return
					}
				}
			}
		}
	}
}

func with(original object, name string, value any) object {
	changed := object{}
	maps.Copy(changed, original)
	changed[name] = value
	return changed
}

// eachPlaceForText calls try with every request that is valid but for text in one of its strings.
func (h *history) eachPlaceForText(text string, try func(what string, f field, arguments object)) {
	tried := 0
	for _, f := range fieldsWithArguments() {
		valid := h.arguments(f)
		if f.name == "setPolicy" {
			valid["input"] = with(h.input(f.name), "policy", externalCheck)
		}
		for _, argument := range f.definition().Arguments {
			for place, altered := range withText(argument.Type, valid[argument.Name], text) {
				try(fmt.Sprintf("%s(%s%s: %.30q)", f, argument.Name, place, text), f, with(valid, argument.Name, altered))
				tried++
			}
		}
	}
	if tried == 0 {
		h.t.Fatal("found no string in the schema")
	}
}

func TestNoMutationTakesANulByteOrEndlessText(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	for _, text := range []string{"a\x00b", strings.Repeat("x", 300_000)} {
		h.eachPlaceForText(text, func(what string, f field, arguments object) {
			// A secret's value is any bytes, and removing a check that is not there must succeed to be repeatable.
			if strings.Contains(what, "input.value") || strings.Contains(what, "policy.remove") {
				h.call(f, arguments).isClean(what)
				return
			}
			h.storesNothing(what, func() {
				answer := h.call(f, arguments)
				answer.isClean(what)
				if f.owner == "Mutation" && answer.code() == "" {
					t.Errorf("%s was accepted", what)
				}
			})
		})
	}
}

func TestOddTextNeverFailsTheServer(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	for _, text := range []string{"", " ", "--help", "a\nb", "\x1b[31m\u202e😀", `%s_'"\{$1}?*`, "a..b@{1}^"} {
		h.eachPlaceForText(text, func(what string, f field, arguments object) { h.call(f, arguments).isClean(what) })
	}
	eventually(t, "the server to be ready still", func() bool { return h.send(h.request("GET", "/readyz", "")).body == "ready\n" })
}

// isClean wants a success, or a short error that lays the fault with the request.
func (r reply) isClean(what string) {
	r.t.Helper()
	callersFaults := []fault.Code{fault.InvalidArgument, fault.NotFound, fault.AlreadyExists, fault.FailedPrecondition, fault.ResourceExhausted}
	if code := r.code(); code != "" && (!slices.Contains(callersFaults, code) || len(r.body) > 2000 || strings.Contains(r.body, `\u0000`)) {
		r.t.Errorf("%s: got %d bytes, %.300s", what, len(r.body), r.body)
	}
}

func TestBadInputIsNamedAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.branch("good", "release")
	s.remote.Commit("unrelated", gittest.Files{"other.txt": "other"})
	create := object{"name": "new", "repo": s.remote.Path, "target": "release", "policy": externalCheck}
	enqueue := func(changes ...string) object {
		return object{"queue": "app", "changes": append([]string{}, changes...)}
	}
	for _, c := range []struct {
		mutation string
		input    object
		code     fault.Code
		words    string
	}{
		{"createQueue", with(create, "name", "a/b"), fault.InvalidArgument, "cannot be the name"},
		{"createQueue", with(create, "name", "app"), fault.AlreadyExists, "already a queue app"},
		{"createQueue", with(create, "repo", t.TempDir()), fault.NotFound, "no git repository"},
		{"createQueue", with(create, "repo", gittest.NewEmptyRemote(t, "release").Path), fault.FailedPrecondition, "empty"},
		{"createQueue", with(create, "target", "absent"), fault.NotFound, "absent"},
		{"createQueue", with(create, "target", "main"), fault.AlreadyExists, "already has the queue app"},
		{"createQueue", with(create, "credential", "absent"), fault.NotFound, "secret"},
		{"createQueue", with(create, "policy", object{}), fault.InvalidArgument, "check"},
		{"createQueue", with(create, "policy", object{"file": "stratgy: squash"}), fault.InvalidArgument, "stratgy"},
		{"enqueue", enqueue(), fault.InvalidArgument, "no change"},
		{"enqueue", enqueue("good", "absent"), fault.NotFound, "absent"},
		{"enqueue", enqueue("good", "unrelated"), fault.FailedPrecondition, "unrelated"},
		{"enqueue", enqueue(slices.Repeat([]string{"good"}, 251)...), fault.ResourceExhausted, "250"},
		{"enqueue", with(enqueue("good"), "queue", "absent"), fault.NotFound, "no queue"},
		{"removeItem", object{"queue": "app", "item": "good"}, fault.NotFound, "no item"},
		{"setPolicy", object{"queue": "app", "policy": object{"slots": 0}}, fault.InvalidArgument, "slots"},
		{"setPolicy", object{"queue": "app", "policy": object{"slots": 2}, "expectedVersion": 7}, fault.Aborted, "version"},
		{"reportCheck", object{"queue": "app", "commit": s.remote.Head(), "check": "ci", "status": "PASSED"}, fault.NotFound, "not the commit"},
		{"createToken", object{"name": "interlock", "role": "ADMIN"}, fault.InvalidArgument, "kept for"},
	} {
		what := fmt.Sprintf("%s %.300s", c.mutation, encode(t, c.input))
		s.storesNothing(what, func() { s.mutate(c.mutation, c.input).refused(what, c.code, c.words) })
	}
}
