package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

// generated returns the client of the files schema*.graphql and operations.graphql, on one line.
func generated(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	files["genqlient.yaml"] = "{schema: schema*.graphql, operations: operations.graphql, generated: generated.go, package: client}"
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := write(filepath.Join(dir, "genqlient.yaml")); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(filepath.Join(dir, "generated.go"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(string(written)), " ")
}

func TestFieldsKeepTheOrderOfTheSchemasFiles(t *testing.T) {
	files := map[string]string{
		"schema.graphql":     "type Query { count(filter: Filter!): Int } input Filter { name: String }",
		"operations.graphql": "query count($filter: Filter!) { count(filter: $filter) }",
	}
	var want string
	for _, letter := range "abcdefghijkl" {
		files[fmt.Sprintf("schema_%c.graphql", letter)] = fmt.Sprintf("extend input Filter { %c: Int }", letter)
		want += fmt.Sprintf("%c int `json:\"%c\"` ", unicode.ToUpper(letter), letter)
	}
	if got := generated(t, files); !strings.Contains(got, want) {
		t.Errorf("the client lacks %s:\n%s", want, got)
	}
}

func TestTheClientReadsAsGo(t *testing.T) {
	got := generated(t, map[string]string{
		"schema.graphql": `
			type Query { item(eventId: ID!): Item }
			"A change in line." type Item { idempotencyKey: String, "Null at first." commitUri: String, forge: Forge }
			enum Forge { GITHUB }`,
		"operations.graphql": `
			fragment Item on Item { idempotencyKey commitUri }
			fragment ItemRef on Item { forge }
			query find($eventId: ID!) { item(eventId: $eventId) { ...Item ...ItemRef } }`,
	})
	for _, want := range []string{
		"// A change in line. type Item struct { IdempotencyKey string",
		"// Nil at first. CommitURI string `json:\"commitUri\"`",
		"// ItemRef holds fields of the schema's Item.",
		"func ForgeValues() []Forge { return []Forge{ ForgeGitHub, } }",
		"item(eventId: $eventId)",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("the client lacks %s:\n%s", want, got)
		}
	}
	for _, unwanted := range []string{") Get", "var All", "requested by the fragment"} {
		if strings.Contains(got, unwanted) {
			t.Errorf("the client has %q:\n%s", unwanted, got)
		}
	}
}
