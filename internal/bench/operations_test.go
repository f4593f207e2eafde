package bench

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
	"github.com/vektah/gqlparser/v2/parser"
)

// operationRequest is the body of a request for one of the operations in a folder of the product, about a queue.
func operationRequest(b *testing.B, folder, name, queue string) json.RawMessage {
	files, err := filepath.Glob(filepath.Join("..", "..", folder, "*.graphql"))
	must(b, err)
	var source []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(b, err)
		source = append(source, content...)
	}
	all, err := parser.ParseQuery(&ast.Source{Input: string(source)})
	must(b, err)
	wanted := &ast.QueryDocument{Operations: ast.OperationList{all.Operations.ForName(name)}}
	addFragments(wanted, all, wanted.Operations[0].SelectionSet)
	var query strings.Builder
	formatter.NewFormatter(&query).FormatQueryDocument(wanted)
	body, err := json.Marshal(struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables"`
	}{query.String(), map[string]string{"queue": queue}})
	must(b, err)
	return body
}

func addFragments(to, from *ast.QueryDocument, selections ast.SelectionSet) {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			addFragments(to, from, selection.SelectionSet)
		case *ast.InlineFragment:
			addFragments(to, from, selection.SelectionSet)
		case *ast.FragmentSpread:
			if fragment := from.Fragments.ForName(selection.Name); to.Fragments.ForName(selection.Name) == nil {
				to.Fragments = append(to.Fragments, fragment)
				addFragments(to, from, fragment.SelectionSet)
			}
		}
	}
}

// mustAnswer sends a request, and fails unless its whole answer comes without an error.
func (in *installation) mustAnswer(b *testing.B, body []byte) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, in.url+"/graphql", bytes.NewReader(body))
	must(b, err)
	request.Header = http.Header{"Authorization": {"Bearer " + in.token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	must(b, err)
	answer, err := io.ReadAll(response.Body)
	must(b, err)
	must(b, response.Body.Close())
	// Errors come first.
	if !bytes.HasPrefix(answer, []byte(`{"data":`)) {
		b.Fatalf("the answer is %.500s", answer)
	}
}
