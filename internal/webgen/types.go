package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// scalarTypes are the scalars that are not strings in JSON.
var scalarTypes = map[string]string{"Int": "number", "Int64": "number", "Float": "number", "Boolean": "boolean", "JSON": "unknown"}

// typeWriter writes TypeScript, and remembers the enums and inputs that it has named.
type typeWriter struct {
	schema *ast.Schema
	named  map[string]*ast.Definition
}

// declarations has a type for each fragment, for each operation's result and variables, and for what those name.
func declarations(schema *ast.Schema, document *ast.QueryDocument) string {
	var out strings.Builder
	out.WriteString("\nexport type Operation<Result, Variables> = { name: string; text: string; types?: [Result, Variables] };\n")
	w := typeWriter{schema, map[string]*ast.Definition{}}
	w.document(&out, document)
	for _, name := range slices.Sorted(maps.Keys(w.named)) {
		var parts []string
		if definition := w.named[name]; definition.Kind == ast.Enum {
			for _, value := range definition.EnumValues {
				parts = append(parts, fmt.Sprintf("%q", value.Name))
			}
			fmt.Fprintf(&out, "export type %s = %s;\n", name, strings.Join(parts, " | "))
		} else {
			for _, field := range definition.Fields {
				parts = append(parts, w.argument(field.Name, field.Type, field.DefaultValue))
			}
			fmt.Fprintf(&out, "export type %s = { %s };\n", name, strings.Join(parts, "; "))
		}
	}
	return out.String()
}

func (w typeWriter) document(out *strings.Builder, document *ast.QueryDocument) {
	for _, fragment := range document.Fragments {
		fmt.Fprintf(out, "export type %s = %s;\n", fragment.Name, w.selection(fragment.SelectionSet))
	}
	for _, operation := range document.Operations {
		var variables []string
		for _, variable := range operation.VariableDefinitions {
			variables = append(variables, w.argument(variable.Variable, variable.Type, variable.DefaultValue))
		}
		fmt.Fprintf(out, "export type %sResult = %s;\n", operation.Name, w.selection(operation.SelectionSet))
		fmt.Fprintf(out, "export type %sVariables = { %s };\n", operation.Name, strings.Join(variables, "; "))
	}
}

// selection knows no inline fragments, which a schema without interfaces and unions never needs.
func (w typeWriter) selection(selections ast.SelectionSet) string {
	var parts, fields []string
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.FragmentSpread:
			parts = append(parts, selection.Name)
		case *ast.Field:
			fields = append(fields, selection.Alias+": "+w.value(selection.Definition.Type, selection.SelectionSet))
		}
	}
	if len(fields) > 0 {
		parts = append(parts, "{ "+strings.Join(fields, "; ")+" }")
	}
	return strings.Join(parts, " & ")
}

func (w typeWriter) argument(name string, t *ast.Type, byDefault *ast.Value) string {
	if !t.NonNull || byDefault != nil {
		name += "?"
	}
	return name + ": " + w.value(t, nil)
}

func (w typeWriter) value(t *ast.Type, selections ast.SelectionSet) (written string) {
	switch definition := w.schema.Types[t.Name()]; {
	case t.Elem != nil:
		written = "Array<" + w.value(t.Elem, selections) + ">"
	case len(selections) > 0:
		written = w.selection(selections)
	case definition.Kind == ast.Scalar:
		written = cmp.Or(scalarTypes[definition.Name], "string")
	default:
		written = definition.Name
		if w.named[written] == nil {
			w.named[written] = definition
			for _, field := range definition.Fields {
				w.value(field.Type, nil)
			}
		}
	}
	if !t.NonNull {
		written += " | null"
	}
	return written
}
