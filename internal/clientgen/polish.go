package main

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"regexp"
	"strings"
)

// genqlient has no setting for any of these.
var (
	getter     = regexp.MustCompile(`(?m)^// Get\w+ returns .* via an interface\.\nfunc [^{]*\{[^}]*\}\n`)
	enumValues = regexp.MustCompile(`(?m)^var All(\w+) = (\[\]\w+\{[^}]*\})`)
	preamble   = regexp.MustCompile(`(?m)^// (\w+) includes the GraphQL fields of (\w+) requested by the fragment \w+\.\n// The GraphQL type's documentation follows\.\n//\n`)
	word       = regexp.MustCompile(`[A-Z][a-z]+`)
)

var spellings = map[string]string{
	"Ci": "CI", "Github": "GitHub", "Gitlab": "GitLab", "Id": "ID", "Ids": "IDs", "Json": "JSON", "Ok": "OK", "Uri": "URI", "Uris": "URIs", "Url": "URL",
}

// polish drops getters, lets no caller change an enum's values, and spells names and comments as Go does.
func polish(source []byte) ([]byte, error) {
	source = getter.ReplaceAll(source, nil)
	source = enumValues.ReplaceAll(source, []byte("// ${1}Values lists every $1 of this release.\nfunc ${1}Values() []$1 {\nreturn $2\n}"))
	source = preamble.ReplaceAllFunc(source, func(found []byte) []byte {
		if names := preamble.FindSubmatch(found); !bytes.Equal(names[1], names[2]) {
			return preamble.ReplaceAll(found, []byte("// $1 holds fields of the schema's $2.\n//\n"))
		}
		return nil
	})
	return respell(source)
}

// respell leaves strings alone, since they are what the server reads.
func respell(source []byte) ([]byte, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok {
			name.Name = word.ReplaceAllStringFunc(name.Name, func(part string) string { return cmp.Or(spellings[part], part) })
		}
	}
	inGo := strings.NewReplacer(" Null ", " Nil ", " null ", " nil ", " null.", " nil.", " null,", " nil,")
	for _, group := range file.Comments {
		for _, comment := range group.List {
			comment.Text = inGo.Replace(comment.Text)
		}
	}
	var printed bytes.Buffer
	err = format.Node(&printed, positions, file)
	return printed.Bytes(), err
}
