package compat

import (
	"cmp"
	"encoding"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/interlock-mq/interlock/projections"
)

// listJSON lists a value of a Go type as a reader of its JSON sees it.
func listJSON(into Listing, name string, t reflect.Type) {
	switch {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		into.Add(name, "string")
	case t.Kind() == reflect.Pointer:
		listJSON(into, name, t.Elem())
	case t.Kind() == reflect.Slice:
		into.Add(name, "list")
		listJSON(into, name+"[]", t.Elem())
	case t.Kind() == reflect.Struct:
		into.Add(name, "object")
		listMembers(into, name, t)
	case t.ConvertibleTo(reflect.TypeFor[float64]()):
		into.Add(name, "number")
	default:
		into.Add(name, t.Kind().String())
		into.Add(name, enumValues()[t.PkgPath()+"."+t.Name()]...)
	}
}

// enumValues has the constants of each of the domain's types.
var enumValues = sync.OnceValue(func() map[string][]string {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, "../../domain/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		panic(fmt.Sprint("the domain does not compile: ", err))
	}
	values := map[string][]string{}
	for _, pkg := range loaded {
		for _, name := range pkg.Types.Scope().Names() {
			if constant, is := pkg.Types.Scope().Lookup(name).(*types.Const); is && constant.Exported() {
				values[constant.Type().String()] = append(values[constant.Type().String()], constant.Val().ExactString())
			}
		}
	}
	for _, each := range values {
		slices.Sort(each)
	}
	return values
})

func listMembers(into Listing, object string, t reflect.Type) {
	for field := range t.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && key == "":
			listMembers(into, object, field.Type)
		case field.IsExported() && key != "-":
			name := object + " " + cmp.Or(key, field.Name)
			listJSON(into, name, field.Type)
			if !strings.Contains(options, "omit") && field.Type.Kind() != reflect.Pointer {
				into.Add(name, "always there")
			}
		}
	}
}

func TestBaselineOfTheEvents(t *testing.T) {
	events := Listing{}
	for _, catalog := range projections.Catalogs() {
		for _, name := range catalog.Names() {
			listJSON(events, name, catalog.Type(name))
		}
	}
	Check(t, "baseline/events.txt", events.String(), JudgeListings)
}

func payloadRecord[Payload any](name string) string {
	listing := Listing{}
	listJSON(listing, name, reflect.TypeFor[Payload]())
	return listing.String()
}

func TestChangesToAnEvent(t *testing.T) {
	type held struct {
		Item string `json:"item"`
	}
	type renamed struct {
		Item string `json:"id"`
	}
	type retyped struct {
		Item int `json:"item"`
	}
	type optional struct {
		Item string `json:"item,omitempty"`
	}
	type grown struct {
		held
		Reasons []string `json:"reasons"`
	}
	for want, after := range map[string]string{
		"item.held is gone":                     payloadRecord[held]("item.paused"),
		"item.held item is gone":                payloadRecord[renamed]("item.held"),
		"item.held item has lost: string":       payloadRecord[retyped]("item.held"),
		"item.held item has lost: always there": payloadRecord[optional]("item.held"),
		"":                                      payloadRecord[grown]("item.held"),
	} {
		ExpectVerdict(t, JudgeListings, payloadRecord[held]("item.held"), after, want)
	}
}
