package server_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/interlock-mq/interlock/graph/generated"
)

// Tests that must hold for every field take their list from the schema, so that a new field cannot be left out.
var schema = generated.NewExecutableSchema(generated.Config{}).Schema()

// field is a field of the schema.
type field struct{ owner, name string }

func (f field) String() string { return f.owner + "." + f.name }

func (f field) definition() *ast.FieldDefinition { return schema.Types[f.owner].Fields.ForName(f.name) }

func fieldsOf(owners ...string) (fields []field) {
	for _, owner := range owners {
		for _, definition := range schema.Types[owner].Fields {
			if !strings.HasPrefix(definition.Name, "__") {
				fields = append(fields, field{owner, definition.Name})
			}
		}
	}
	return fields
}

// fieldsWithArguments lists those of queries and mutations, at any depth.
func fieldsWithArguments() []field {
	return slices.DeleteFunc(allFields(), func(f field) bool { return f.owner == "Subscription" || len(f.definition().Arguments) == 0 })
}

// allFields lists those of every object type.
func allFields() (fields []field) {
	for _, owner := range slices.Sorted(maps.Keys(schema.Types)) {
		if definition := schema.Types[owner]; definition.Kind == ast.Object && !definition.BuiltIn {
			fields = append(fields, fieldsOf(owner)...)
		}
	}
	return fields
}

// route is the way to a value of some type: the operation, its selection with %s for the field, and the result's path.
type route struct{ operation, selection, path string }

// routes lead through the queues that newHistory makes.
var routes = map[string]route{
	"Query":        {"query", "%s", ""},
	"Mutation":     {"mutation", "%s", ""},
	"Subscription": {"subscription", "%s", ""},
	"Queue":        {"query", `queue(name: "app") { %s }`, "queue."},
	"Item":         {"query", `queue(name: "app") { item(id: "landed") { %s } }`, "queue.item."},
	"Candidate":    {"query", `queue(name: "app") { item(id: "landed") { candidate { %s } } }`, "queue.item.candidate."},
	"Evidence":     {"query", `queue(name: "app") { item(id: "landed") { candidate { evidence { %s } } } }`, "queue.item.candidate.evidence.0."},
}

// postMergeFields have their entries in another queue than the rest.
var postMergeFields = []field{{"Queue", "enablementHistory"}, {"Queue", "validations"}, {"Queue", "breakages"}}

// document asks for the field, with a variable for each argument given. An empty selection stands for its own values.
func (f field) document(arguments object, selection string) string {
	way, known := routes[f.owner]
	if !known {
		panic("routes has no way to a " + f.owner)
	}
	if slices.Contains(postMergeFields, f) {
		way.selection = `queue(name: "validated") { %s }`
	}
	var declared, passed []string
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		declared = append(declared, fmt.Sprintf("$%s: %s", name, f.definition().Arguments.ForName(name).Type))
		passed = append(passed, fmt.Sprintf("%s: $%[1]s", name))
	}
	selected := f.name + parenthesized(passed) + cmp.Or(selection, ownValues(f.definition().Type))
	return way.operation + parenthesized(declared) + " { " + fmt.Sprintf(way.selection, selected) + " }"
}

// path is where the field's value is in the answer to its document.
func (f field) path() string { return routes[f.owner].path + f.name }

func parenthesized(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// ownValues selects the scalars and enums of a type.
func ownValues(of *ast.Type) string {
	if schema.Types[of.Name()].IsLeafType() {
		return ""
	}
	names := []string{"__typename"}
	for _, definition := range schema.Types[of.Name()].Fields {
		if schema.Types[definition.Type.Name()].IsLeafType() {
			names = append(names, definition.Name)
		}
	}
	return " { " + strings.Join(names, " ") + " }"
}

func (c caller) call(f field, arguments object) reply {
	c.t.Helper()
	return c.ask(f.document(arguments, ""), arguments)
}
