package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
)

// module has a constant for each operation, and for each enum that they use, with the schema's words for its values.
func module(schema *ast.Schema, document *ast.QueryDocument) string {
	var out strings.Builder
	out.WriteString("/** @import * as api from \"./types.js\" */\n")
	for _, operation := range document.Operations {
		alone := &ast.QueryDocument{Operations: ast.OperationList{operation}}
		addFragments(alone, operation.SelectionSet)
		var text strings.Builder
		formatter.NewFormatter(&text).FormatQueryDocument(alone)
		fmt.Fprintf(&out, "\n/** @type {api.Operation<api.%[1]sResult, api.%[1]sVariables>} */\n", operation.Name)
		fmt.Fprintf(&out, "export const %s = { name: %q, text: %q };\n", lowerFirst(operation.Name), operation.Name, oneLine(text.String()))
	}
	w := typeWriter{schema, map[string]*ast.Definition{}}
	w.document(&strings.Builder{}, document)
	for _, name := range slices.Sorted(maps.Keys(w.named)) {
		if values := w.named[name].EnumValues; len(values) > 0 {
			fmt.Fprintf(&out, "\n/** @type {Record<api.%s, string>} */\nexport const %sMeanings = {\n", name, lowerFirst(name))
			for _, value := range values {
				fmt.Fprintf(&out, "  %s: %q,\n", value.Name, strings.ReplaceAll(oneLine(value.Description), "`", ""))
			}
			out.WriteString("};\n")
		}
	}
	return out.String()
}

// addFragments adds those that selections need, and no others, since the server refuses one that is not used.
func addFragments(document *ast.QueryDocument, selections ast.SelectionSet) {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			addFragments(document, selection.SelectionSet)
		case *ast.FragmentSpread:
			if document.Fragments.ForName(selection.Name) == nil {
				document.Fragments = append(document.Fragments, selection.Definition)
				addFragments(document, selection.Definition.SelectionSet)
			}
		}
	}
}

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
