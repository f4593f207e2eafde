package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// goAPI lists what a package exports.
type goAPI struct {
	Listing
	pkg *types.Package
}

func recordGoAPI(pkg *types.Package) string {
	api := goAPI{Listing{}, pkg}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			api.Add(name, "const "+api.spell(object.Type())+" = "+object.Val().ExactString())
		case *types.Var:
			api.Add(name, "var "+api.spell(object.Type()))
		case *types.Func:
			api.Add(name, api.spell(object.Type()))
		case *types.TypeName:
			api.addType(name, object.Type())
		}
	}
	return api.String()
}

func (api goAPI) addType(name string, t types.Type) {
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		api.Add(name, "struct")
		api.addFields(name, underlying)
	case *types.Interface:
		api.Add(name, "interface")
		for method := range underlying.Methods() {
			api.Add(name, Requires(method.Name()))
		}
	default:
		api.Add(name, "type "+api.spell(underlying))
	}
	for _, receiver := range []struct {
		types.Type
		name string
	}{{t, name}, {types.NewPointer(t), "(*" + name + ")"}} {
		for method := range types.NewMethodSet(receiver.Type).Methods() {
			if method.Obj().Exported() {
				api.Add(receiver.name+"."+method.Obj().Name(), api.spell(method.Type()))
			}
		}
	}
}

// addFields includes each field's name in JSON, which is what the CLI's --json prints.
func (api goAPI) addFields(owner string, fields *types.Struct) {
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if embedded, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() && !field.Exported() {
			api.addFields(owner, embedded)
		}
		if field.Exported() {
			api.Add(owner+"."+field.Name(), api.spell(field.Type()))
			if key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ","); key != "" && key != "-" {
				api.Add(owner+"."+field.Name(), "json "+key)
			}
		}
	}
}

// spell leaves out the names of a function's parameters, on which no caller depends.
func (api goAPI) spell(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(t, types.RelativeTo(api.pkg))
}

func unnamed(parameters *types.Tuple) *types.Tuple {
	var bare []*types.Var
	for parameter := range parameters.Variables() {
		bare = append(bare, types.NewParam(token.NoPos, nil, "", parameter.Type()))
	}
	return types.NewTuple(bare...)
}

func TestBaselineOfTheGoClient(t *testing.T) {
	const client = "../../client"
	// This tells the cache of go test that the result depends on the folder's files.
	_, err := os.ReadDir(client)
	must(t, err)
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, client)
	must(t, err)
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("the client does not compile")
	}
	Check(t, "baseline/client.txt", recordGoAPI(loaded[0].Types), JudgeListings)
}

func TestChangesToAGoPackage(t *testing.T) {
	const source = `package example
		type State string
		const Done State = "DONE"
		type base struct{ Age int }
		type Item struct { base; ID string "json:\"id\""; Size int }
		func (Item) Title(limit int) string { return "" }
		type Source interface{ Next() Item }
		func New(url string) *Item { return nil }`
	record := func(source string) string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "example.go", source, 0)
		must(t, err)
		pkg, err := new(types.Config).Check("example", files, []*ast.File{file}, nil)
		must(t, err)
		return recordGoAPI(pkg)
	}
	for _, example := range []struct{ old, replacement, want string }{
		{"func New", "func Open", "New is gone"},
		{"url string", "url, token string", "New has lost: func(string) *Item"},
		{`"DONE"`, `"OVER"`, "Done has lost"},
		{"; Size int", "", "Item.Size is gone"},
		{"Size int", "Size *int", "Item.Size has lost: int"},
		{" base;", "", "Item.Age is gone"},
		{`\"id\"`, `\"key\"`, "Item.ID has lost: json id"},
		{"(Item) Title", "(*Item) Title", "Item.Title is gone"},
		{"Next() Item", "Next() Item; Close()", "Source now requires Close"},
		{"Next() Item", "", "Source.Next is gone"},

		{"Size int", "Size, Weight int", ""},
		{"func New(url string)", "var Default Item; func New(address string)", ""},
	} {
		ExpectVerdict(t, JudgeListings, record(source), record(edited(t, source, example.old, example.replacement)), example.want)
	}
}
