package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
)

// source is what reflection cannot tell of the domain's types. Keys are "package.Type" and "package.Type.Field".
type source struct {
	comments map[string]string
	// values are a type's string constants.
	values map[string][]string
	// constants has those values by their bare names.
	constants map[string]string
}

func readSource(dir string) (source, error) {
	s := source{map[string]string{}, map[string][]string{}, map[string]string{}}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return err
		}
		for _, declaration := range file.Decls {
			if general, ok := declaration.(*ast.GenDecl); ok {
				s.add(file.Name.Name+".", general)
			}
		}
		return nil
	})
	return s, err
}

func oneLine(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

func (s source) add(prefix string, declaration *ast.GenDecl) {
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.comments[prefix+spec.Name.Name] = oneLine(declaration.Doc)
			if record, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range record.Fields.List {
					for _, name := range field.Names {
						s.comments[prefix+spec.Name.Name+"."+name.Name] = oneLine(field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			named, typed := spec.Type.(*ast.Ident)
			for i, value := range spec.Values {
				if literal, ok := value.(*ast.BasicLit); ok && typed {
					if text, err := strconv.Unquote(literal.Value); err == nil {
						s.values[prefix+named.Name] = append(s.values[prefix+named.Name], text)
						s.constants[spec.Names[i].Name] = text
					}
				}
			}
		}
	}
}
