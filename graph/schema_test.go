package graph_test

import (
	"go/constant"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"
	"go.yaml.in/yaml/v4"
	"golang.org/x/tools/go/packages"

	"github.com/interlock-mq/interlock/graph/generated"
)

// definitions are the types that Interlock declares, without GraphQL's own.
func definitions(t *testing.T) (declared []*ast.Definition) {
	for _, definition := range generated.NewExecutableSchema(generated.Config{}).Schema().Types {
		if !definition.BuiltIn {
			declared = append(declared, definition)
		}
	}
	if len(declared) == 0 {
		t.Fatal("the schema declares no type")
	}
	return declared
}

func TestEverythingInTheSchemaIsDescribed(t *testing.T) {
	described := func(description string, path ...string) {
		if strings.TrimSpace(description) == "" {
			t.Errorf("%s has no description", strings.Join(path, "."))
		}
	}
	for _, definition := range definitions(t) {
		described(definition.Description, definition.Name)
		for _, value := range definition.EnumValues {
			described(value.Description, definition.Name, value.Name)
		}
		for _, field := range definition.Fields {
			if strings.HasPrefix(field.Name, "__") {
				continue
			}
			described(field.Description, definition.Name, field.Name)
			for _, argument := range field.Arguments {
				described(argument.Description, definition.Name, field.Name, argument.Name)
			}
		}
	}
}

// gqlgen passes a bound enum through as a string, so nothing else would notice a value that only one side has.
func TestEnumsAgreeWithTheirGoConstants(t *testing.T) {
	subsets := []string{"ReportedStatus"}
	bound, loaded := boundTypes(t)
	for _, definition := range definitions(t) {
		if definition.Kind != ast.Enum {
			continue
		}
		if bound[definition.Name] == nil {
			t.Errorf("gqlgen.yml binds the enum %s to no Go type", definition.Name)
			continue
		}
		constants := constantsOf(bound[definition.Name], loaded)
		for _, value := range definition.EnumValues {
			if !slices.Contains(constants, value.Name) {
				t.Errorf("%s.%s is no constant of %s", definition.Name, value.Name, bound[definition.Name])
			}
		}
		for _, value := range constants {
			if definition.EnumValues.ForName(value) == nil && !slices.Contains(subsets, definition.Name) {
				t.Errorf("%s lacks the value %s of %s", definition.Name, value, bound[definition.Name])
			}
		}
	}
}

// boundTypes are the Go types that gqlgen.yml names, by their names in the schema, and the packages that may have constants of them.
func boundTypes(t *testing.T) (map[string]*types.Named, []*packages.Package) {
	var config struct {
		Models map[string]struct{ Model string }
	}
	file, err := os.ReadFile("../gqlgen.yml")
	if err == nil {
		err = yaml.Unmarshal(file, &config)
	}
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "../domain/...", "../projections")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("load the packages: %v", err)
	}
	bound := map[string]*types.Named{}
	for name, binding := range config.Models {
		for _, pkg := range loaded {
			if local, found := strings.CutPrefix(binding.Model, pkg.PkgPath+"."); found {
				bound[name], _ = pkg.Types.Scope().Lookup(local).Type().(*types.Named)
			}
		}
	}
	return bound, loaded
}

func constantsOf(named *types.Named, loaded []*packages.Package) (values []string) {
	for _, pkg := range loaded {
		scope := pkg.Types.Scope()
		for _, name := range scope.Names() {
			if declared, ok := scope.Lookup(name).(*types.Const); ok && declared.Type().String() == named.String() {
				values = append(values, constant.StringVal(declared.Val()))
			}
		}
	}
	return values
}
