package githubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// fromOctokit reads a file of one of GitHub's own packages, from the nearest node_modules.
func fromOctokit(file string) ([]byte, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if content, err := os.ReadFile(filepath.Join(dir, "node_modules", "@octokit", file)); err == nil {
			return content, nil
		}
	}
	return nil, errors.Join(err, fmt.Errorf("@octokit/%s is missing: run scripts/install-node-packages", file))
}

var reference = regexp.MustCompile(`"#/components/(\w+)/([^"/]+)`)

// section holds the parts of a description by two keys, such as path and method, without decoding them.
type section map[string]map[string]json.RawMessage

func (s section) take(from section, outer, inner string) json.RawMessage {
	if s[outer] == nil {
		s[outer] = map[string]json.RawMessage{}
	}
	s[outer][inner] = from[outer][inner]
	return from[outer][inner]
}

// description is GitHub's OpenAPI description, cut down to the stand-in's routes, since resolving all of it is slow.
var description = sync.OnceValues(func() (*openapi3.T, error) {
	content, err := fromOctokit("openapi/generated/api.github.com.json")
	if err != nil {
		return nil, err
	}
	type document struct {
		OpenAPI    string  `json:"openapi"`
		Paths      section `json:"paths"`
		Components section `json:"components"`
	}
	var full document
	if err := json.Unmarshal(content, &full); err != nil {
		return nil, err
	}
	cut := document{full.OpenAPI, section{}, section{}}
	unread := []json.RawMessage{cut.Components.take(full.Components, "schemas", "basic-error")}
	for route := range routes() {
		method, path, _ := strings.Cut(route, " ")
		operation := cut.Paths.take(full.Paths, path, strings.ToLower(method))
		if operation == nil {
			return nil, fmt.Errorf("GitHub's description has no route %s", route)
		}
		unread = append(unread, operation)
	}
	for ; len(unread) > 0; unread = unread[1:] {
		for _, match := range reference.FindAllSubmatch(unread[0], -1) {
			if kind, name := string(match[1]), string(match[2]); cut.Components[kind][name] == nil {
				unread = append(unread, cut.Components.take(full.Components, kind, name))
			}
		}
	}
	if content, err = json.Marshal(cut); err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromData(content)
})

var graphQLSchema = sync.OnceValues(func() (*ast.Schema, error) {
	content, err := fromOctokit("graphql-schema/schema.graphql")
	if err != nil {
		return nil, err
	}
	return gqlparser.LoadSchema(&ast.Source{Input: string(content)})
})
