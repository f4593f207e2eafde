package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
)

type schemaChange struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

type schemaVerdict struct {
	Record string
	Breaks []string
}

// compareSchemas asks graphql-js, the specification's own implementation.
func compareSchemas(changes ...schemaChange) (verdicts []schemaVerdict, err error) {
	const script = "testdata/schema.js"
	// This also tells the cache of go test that the result depends on the script.
	if _, err := os.Stat(script); err != nil {
		return nil, err
	}
	input, err := json.Marshal(changes)
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	node := exec.Command("node", script)
	node.Stdin, node.Stderr = bytes.NewReader(input), &stderr
	output, err := node.Output()
	if err != nil {
		return nil, fmt.Errorf("%s, which needs scripts/install-node-packages: %w\n%s", script, err, &stderr)
	}
	err = json.Unmarshal(output, &verdicts)
	return verdicts, err
}

func judgeSchemas(recorded, current string) ([]string, error) {
	verdicts, err := compareSchemas(schemaChange{recorded, current})
	if err != nil {
		return nil, err
	}
	return verdicts[0].Breaks, nil
}

func TestBaselineOfTheSchema(t *testing.T) {
	folder := os.DirFS("../../graph/schema")
	names, err := fs.Glob(folder, "*.graphql")
	must(t, err)
	var source strings.Builder
	for _, name := range names {
		part, err := fs.ReadFile(folder, name)
		must(t, err)
		fmt.Fprintf(&source, "%s\n", part)
	}
	verdicts, err := compareSchemas(schemaChange{source.String(), source.String()})
	must(t, err)
	Check(t, "baseline/schema.graphql", verdicts[0].Record, judgeSchemas)
}

func TestChangesToASchema(t *testing.T) {
	const schema = `
		type Query { items(first: Int = 10, state: State, filter: Filter, queue: String!): [Item!]!, found: Found }
		interface Node { id: ID! }
		type Item implements Node { id: ID!, title: String!, note: String, size: Int }
		type Spare { count: Int }
		type Other { text: String }
		union Found = Item | Other
		enum State { WAITING, DONE }
		input Filter { author: String, limit: Int! = 5, label: String!, since: Int }`
	examples := []struct{ old, replacement, want string }{
		{"type Spare { count: Int }", "", "Spare was removed"},
		{"type Spare", "type Renamed", "Spare was removed"},
		{"type Spare", "input Spare", "Spare changed from an Object type"},
		{", size: Int", "", "Item.size was removed"},
		{"note:", "remark:", "Item.note was removed"},
		{"size: Int", "size: Float", "Item.size changed type"},
		{"title: String!", "title: String", "Item.title changed type"},
		{"[Item!]!", "[Item]!", "Query.items changed type"},
		{" implements Node", "", "Item no longer implements interface Node"},
		{" | Other", "", "Other was removed from union type Found"},
		{", DONE", "", "DONE was removed from enum type State"},
		{" state: State,", "", "arg state was removed"},
		{"state: State", "state: String", "arg state has changed type"},
		{"state: State", "state: State!", "arg state has changed type"},
		{"state: State", "state: State, site: String!", "A required arg site"},
		{"= 10", "= 20", "Query.items(first) changed from 10 to 20"},
		{" = 10", "", "Query.items(first) changed from 10 to none"},
		{"state: State", "state: State = DONE", "Query.items(state) changed from none to DONE"},
		{", since: Int", "", "Filter.since was removed"},
		{"since: Int", "since: String", "Filter.since changed type"},
		{"author: String", "author: String!", "Filter.author changed type"},
		{"author: String", "author: String, site: String!", "A required field site"},
		{"= 5", "= 6", "Filter.limit changed from 5 to 6"},
		{" = 5", "", "Filter.limit changed from 5 to none"},

		{"type Spare", "scalar New type Spare", ""},
		{"note: String", "note: String!, age: Int!", ""},
		{"note: String", "note: String @deprecated", ""},
		{"DONE", "DONE, HELD", ""},
		{"| Other", "| Other | Spare", ""},
		{"queue: String!", "queue: String, site: String, depth: Int! = 1", ""},
		{"label: String!", `label: String! = "any", site: String`, ""},
	}
	// Node starts slowly, so one run has them all.
	changes := []schemaChange{{schema, schema}, {schema, edited(t, schema, "note:", `"Words for people." note:`)}}
	for _, example := range examples {
		changes = append(changes, schemaChange{schema, edited(t, schema, example.old, example.replacement)})
	}
	verdicts, err := compareSchemas(changes...)
	must(t, err)
	original, described := verdicts[0], verdicts[1]
	if described.Record != original.Record {
		t.Error("a description shows in the record")
	}
	for i, verdict := range verdicts[2:] {
		t.Run(examples[i].old+" to "+examples[i].replacement, func(t *testing.T) {
			judge := func(_, _ string) ([]string, error) { return verdict.Breaks, nil }
			ExpectVerdict(t, judge, original.Record, verdict.Record, examples[i].want)
		})
	}
}
