package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/projections"
)

// reference is the generated part of the page, as it is being written.
type reference struct {
	source
	strings.Builder
	events map[string]reflect.Type
	// mentioned are the objects and enumerations that payloads contain, by name.
	mentioned map[string]reflect.Type
	problems  []error
}

func writeReference(from source) (string, error) {
	r := &reference{source: from, events: map[string]reflect.Type{}, mentioned: map[string]reflect.Type{}}
	for _, catalog := range projections.Catalogs() {
		for _, name := range catalog.Names() {
			r.events[name] = catalog.Type(name)
		}
	}
	r.WriteString("\n## Every event\n")
	for _, name := range projections.EventNames() {
		r.section("`"+name+"`", r.events[name])
	}
	r.WriteString("\n## Types\n")
	// Writing one type may mention more.
	for written := map[string]bool{}; len(written) < len(r.mentioned); {
		for _, name := range slices.Sorted(maps.Keys(r.mentioned)) {
			if !written[name] {
				written[name] = true
				r.section(name, r.mentioned[name])
			}
		}
	}
	return r.String(), errors.Join(r.problems...)
}

func (r *reference) section(title string, t reflect.Type) {
	meaning := r.comments[t.String()]
	if meaning == "" {
		r.problems = append(r.problems, fmt.Errorf("%s has no doc comment", t))
	}
	fmt.Fprintf(r, "\n### %s\n\n%s\n", title, r.reword(withoutSubject(meaning, t.Name()), t))
	if values := r.values[t.String()]; len(values) > 0 {
		fmt.Fprintf(r, "\n`%s`\n", strings.Join(values, "`, `"))
		return
	}
	fields := fieldsOf(t)
	if len(fields) > 0 {
		r.WriteString("\n| Field | Type | Meaning |\n|---|---|---|\n")
	}
	for _, f := range fields {
		kind := r.typeName(f.Type)
		if f.optional {
			kind += ", optional"
		}
		fmt.Fprintf(r, "| `%s` | %s | %s |\n", f.key, kind, r.meaning(f, t))
	}
}

// field is a member of a JSON object. Its owner differs from the object's type when it comes from an embedded one.
type field struct {
	reflect.StructField
	owner    reflect.Type
	key      string
	optional bool
}

func fieldsOf(t reflect.Type) (fields []field) {
	for declared := range t.Fields() {
		key, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		switch {
		case declared.Anonymous && key == "":
			fields = append(fields, fieldsOf(declared.Type)...)
		case declared.IsExported() && key != "-":
			fields = append(fields, field{declared, t, cmp.Or(key, declared.Name), strings.Contains(options, "omit")})
		}
	}
	return fields
}

func (r *reference) meaning(f field, in reflect.Type) string {
	own := r.reword(withoutSubject(r.comments[f.owner.String()+"."+f.Name], f.Name), in)
	meaning := cmp.Or(glossary[f.owner.Name()+"."+f.key], own, glossary[f.key])
	if meaning == "" {
		r.problems = append(r.problems, fmt.Errorf("%s.%s has no doc comment, and no entry in the glossary", f.owner.Name(), f.key))
	}
	return meaning
}

// withoutSubject drops the name that a doc comment starts with, since a heading or a cell has just given it.
func withoutSubject(comment, name string) string {
	rest, found := strings.CutPrefix(comment, name+" ")
	if !found || strings.HasPrefix(rest, "and ") {
		return comment
	}
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "is "), "are ")
	return strings.ToUpper(rest[:1]) + rest[1:]
}

var word = regexp.MustCompile(`\b[A-Z][a-z]\w*`)

// reword puts the names that a reader of JSON sees in the place of Go's.
func (r *reference) reword(comment string, in reflect.Type) string {
	return word.ReplaceAllStringFunc(comment, func(goName string) string {
		if in.Kind() == reflect.Struct {
			for _, f := range fieldsOf(in) {
				if f.Name == goName {
					return "`" + f.key + "`"
				}
			}
		}
		for name, payload := range r.events {
			if payload.Name() == goName {
				return "`" + name + "`"
			}
		}
		if value, found := r.constants[goName]; found {
			return "`" + value + "`"
		}
		return goName
	})
}

var scalars = map[string]string{"time.Time": "time", "policy.Duration": "duration", "repo.CommitID": "commit", "bool": "boolean", "int": "integer"}

func (r *reference) typeName(t reflect.Type) string {
	switch {
	case scalars[t.String()] != "":
		return scalars[t.String()]
	case t.Kind() == reflect.Pointer:
		return r.typeName(t.Elem())
	case t.Kind() == reflect.Slice:
		return "list of " + r.typeName(t.Elem())
	case t.Kind() != reflect.Struct && len(r.values[t.String()]) == 0:
		return t.Kind().String()
	}
	for name, payload := range r.events {
		if payload == t {
			return fmt.Sprintf("as [`%s`](#%s)", name, strings.ReplaceAll(name, ".", ""))
		}
	}
	heading := cmp.Or(headings[t.String()], t.Name())
	if other := r.mentioned[heading]; other != nil && other != t {
		r.problems = append(r.problems, fmt.Errorf("%s and %s would share a heading", other, t))
	}
	r.mentioned[heading] = t
	return fmt.Sprintf("[%s](#%s)", heading, strings.ToLower(heading))
}
