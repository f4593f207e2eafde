package main

import (
	"reflect"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/projections"
)

func TestPageMatchesTheCode(t *testing.T) {
	current, wanted, err := render()
	if err != nil {
		t.Fatal(err)
	}
	if current != wanted {
		t.Error("docs/events.md is out of date: run go generate ./internal/eventdocs")
	}
	for _, name := range projections.EventNames() {
		if !strings.Contains(current, "\n### `"+name+"`\n") {
			t.Errorf("%s has no section", name)
		}
	}
	introduction, _, _ := strings.Cut(current, marker)
	for _, f := range fieldsOf(reflect.TypeFor[eventstore.Header]()) {
		if !strings.Contains(introduction, "`"+f.key+"`") {
			t.Errorf("the envelope's %s is not mentioned", f.key)
		}
	}
}
