package main

import (
	"cmp"
	"go/types"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/interlock-mq/interlock/internal/compat"
)

// sharedMakers names the method of app that makes a command, where the command's own words do not.
var sharedMakers = map[string]string{
	"check quarantine": "quarantineCommand", "check unquarantine": "quarantineCommand",
	"enablement enable": "enablementSetCommand", "enablement disable": "enablementSetCommand",
	"schedule enable": "scheduleSetCommand", "schedule disable": "scheduleSetCommand",
	"queue pause": "operateCommand", "queue drain": "operateCommand", "queue freeze": "operateCommand", "queue resume": "operateCommand",
}

// compileForReading gives the code of the package in a folder, with each use of a generic function spelled out.
func compileForReading(t *testing.T, dir string) *ssa.Package {
	t.Helper()
	// This tells the cache of go test that the result depends on the folder's files.
	if _, err := os.ReadDir(dir); err != nil {
		t.Fatal(err)
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, dir)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("%s does not compile: %v", dir, err)
	}
	_, compiled := ssautil.Packages(loaded, ssa.InstantiateGenerics)
	compiled[0].Build()
	return compiled[0]
}

// printedTypes finds what a function, and all that it refers to, can give the console to print.
func printedTypes(from *ssa.Function, seen map[*ssa.Function]bool) (printed []types.Type) {
	if seen[from] {
		return nil
	}
	seen[from] = true
	if origin := from.Origin(); origin != nil && origin.Pkg != nil && origin.Pkg.Pkg.Name() == "console" {
		if origin.Name() == "Print" || origin.Name() == "Stream" {
			return from.TypeArgs()
		}
	}
	for _, block := range from.Blocks {
		for _, instruction := range block.Instrs {
			for _, operand := range instruction.Operands(nil) {
				// A command with subcommands refers to their makers.
				if next, is := (*operand).(*ssa.Function); is && !isSubcommandMaker(from, next) {
					printed = append(printed, printedTypes(next, seen)...)
				}
			}
		}
	}
	return printed
}

func isSubcommandMaker(from, next *ssa.Function) bool {
	stem, isMaker := strings.CutSuffix(from.Name(), "Command")
	return isMaker && strings.HasPrefix(next.Name(), stem) && strings.HasSuffix(next.Name(), "Command")
}

func printedBy(function *ssa.Function, as string, into compat.Listing) {
	for _, printed := range printedTypes(function, map[*ssa.Function]bool{}) {
		listPrinted(into, as, printed)
	}
}

// listPrinted lists the JSON of a type. It only names the Go client's types, which have a baseline of their own.
func listPrinted(into compat.Listing, name string, t types.Type) {
	add := func(name, trait string) {
		if !slices.Contains(into[name], trait) {
			into.Add(name, trait)
			slices.Sort(into[name])
		}
	}
	if named, is := types.Unalias(t).(*types.Named); is && named.Obj().Pkg() != nil {
		has := func(method string) bool { return types.NewMethodSet(named).Lookup(nil, method) != nil }
		switch {
		case named.Obj().Pkg().Name() == "client":
			add(name, "client."+named.Obj().Name())
			return
		case has("MarshalText"):
			add(name, "string")
			return
		case named.Obj().Name() == "itemOutcome":
			listPrinted(into, name, named.TypeArgs().At(0))
			listPrinted(into, name, named.Obj().Pkg().Scope().Lookup("problems").Type())
			return
		case has("MarshalJSON"):
			add(name, "any JSON")
			return
		}
	}
	switch shape := t.Underlying().(type) {
	case *types.Pointer:
		listPrinted(into, name, shape.Elem())
	case *types.Slice:
		add(name, "list")
		listPrinted(into, name+"[]", shape.Elem())
	case *types.Map:
		add(name, "object")
		listPrinted(into, name+" *", shape.Elem())
	case *types.Struct:
		add(name, "object")
		for i := range shape.NumFields() {
			field := shape.Field(i)
			key, options, _ := strings.Cut(reflect.StructTag(shape.Tag(i)).Get("json"), ",")
			switch {
			case field.Embedded() && key == "":
				listPrinted(into, name, field.Type())
			case field.Exported() && key != "-":
				member := name + " ." + cmp.Or(key, field.Name())
				listPrinted(into, member, field.Type())
				if !strings.Contains(options, "omit") {
					add(member, "always there")
				}
				if _, isPointer := field.Type().(*types.Pointer); !isPointer {
					add(member, "never null")
				}
			}
		}
	case *types.Basic:
		if shape.Info()&types.IsNumeric != 0 {
			add(name, "number")
		} else {
			add(name, shape.Name())
		}
	default:
		add(name, "any JSON")
	}
}

func TestBaselineOfTheJSONThatCommandsPrint(t *testing.T) {
	program := compileForReading(t, ".")
	methods := map[string]*ssa.Function{}
	for method := range types.NewMethodSet(types.NewPointer(program.Type("app").Type())).Methods() {
		methods[strings.ToLower(method.Obj().Name())] = program.Prog.MethodValue(method)
	}
	listing := compat.Listing{}
	printedBy(methods["fail"], "a failure", listing)
	for _, cmd := range everyCommand(newRoot()) {
		path := strings.TrimPrefix(cmd.CommandPath(), "interlock ")
		// An export is passed on as the server wrote it.
		if cmd.HasSubCommands() && cmd.ValidArgsFunction == nil || path == "audit export" {
			continue
		}
		words := strings.NewReplacer(" ", "", "-", "").Replace(path) + "command"
		maker := cmp.Or(methods[strings.ToLower(sharedMakers[path])], methods[words], methods[strings.TrimPrefix(words, "queue")])
		if maker == nil {
			t.Fatalf("no method makes %s: name it after the command, or add it to sharedMakers", path)
		}
		if printedBy(maker, path, listing); listing[path] == nil {
			t.Errorf("%s prints no JSON", path)
		}
	}
	compat.Check(t, "../../internal/compat/baseline/output.txt", listing.String(), compat.JudgeListings)
}

func TestChangesToPrintedJSON(t *testing.T) {
	program := compileForReading(t, "./testdata/printers")
	record := func(function string) string {
		listing := compat.Listing{}
		printedBy(program.Func(function), "show", listing)
		return listing.String()
	}
	for function, want := range map[string]string{
		"renamed":  "show .name is gone",
		"retyped":  "show .name has lost: string",
		"optional": "show .name has lost: always there",
		"nullable": "show .name has lost: never null",
		"listed":   "show has lost: object",
		"grown":    "",
	} {
		compat.ExpectVerdict(t, compat.JudgeListings, record("original"), record(function), want)
	}
}
