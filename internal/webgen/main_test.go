package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const schema = `
	type Query { item(filter: Filter, first: Int! = 1): Item }
	type Item { name: String!, sizes: [Int]!, state: State }
	input Filter { states: [State!], name: String! }
	enum State { "On its way." OPEN }`

// generated returns both files' text.
func generated(t *testing.T, operations string) (string, error) {
	schemaDir, operationsDir, outputDir := t.TempDir(), t.TempDir(), t.TempDir()
	for dir, text := range map[string]string{schemaDir: schema, operationsDir: operations} {
		if err := os.WriteFile(filepath.Join(dir, "a.graphql"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	err := generate(schemaDir, operationsDir, outputDir)
	types, _ := os.ReadFile(filepath.Join(outputDir, "types.d.ts"))
	module, _ := os.ReadFile(filepath.Join(outputDir, "generated.js"))
	return string(types) + string(module), err
}

func TestTypesFollowTheSelection(t *testing.T) {
	got, err := generated(t, `
		fragment Named on Item { name }
		query Find($filter: Filter!, $first: Int! = 2) { found: item(filter: $filter, first: $first) { ...Named sizes state } }
		query Bare { item { name } }`)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"type FindResult = { found: Named & { sizes: Array<number | null>; state: State | null } | null };",
		"type FindVariables = { filter: Filter; first?: number };",
		"type Filter = { states?: Array<State> | null; name: string };",
		`type State = "OPEN";`,
		`OPEN: "On its way.",`,
		`fragment Named on Item { name }" };`,
		`text: "query Bare { item { name } }"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("the output lacks %s:\n%s", want, got)
		}
	}
}

func TestAnOperationThatTheSchemaLacksIsRefused(t *testing.T) {
	if _, err := generated(t, `query Find { item { colour } }`); err == nil || !strings.Contains(err.Error(), "colour") {
		t.Errorf("got %v, want the field named", err)
	}
}
