package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const projectRoot = "../.."

// A manualPage is README.md or a page under docs/.
type manualPage struct {
	// path starts at the project's root.
	path, source string
	examples     []example
	// spans are the pieces of code within sentences.
	spans, links, anchors []string
}

// An example is a block of code. Its fence names a language, and then a file if it is one's content.
type example struct{ language, file, code string }

func readManual(t *testing.T) map[string]manualPage {
	pages := map[string]manualPage{"README.md": readPage(t, "README.md")}
	err := fs.WalkDir(os.DirFS(projectRoot), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages[name] = readPage(t, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func readProjectFile(t *testing.T, name string) string {
	content, err := os.ReadFile(path.Join(projectRoot, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func readPage(t *testing.T, name string) manualPage { return parsePage(name, readProjectFile(t, name)) }

func parsePage(name, markdown string) manualPage {
	page, source := manualPage{path: name, source: markdown}, []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	for _, node := range descendants(document) {
		switch node := node.(type) {
		case *ast.CodeBlock:
			page.examples = append(page.examples, example{language: "sh", code: string(node.Lines().Value(source))})
		case *ast.FencedCodeBlock:
			fenced := example{code: string(node.Lines().Value(source))}
			if node.Info != nil {
				fenced.language, fenced.file, _ = strings.Cut(string(node.Info.Value(source)), " ")
			}
			page.examples = append(page.examples, fenced)
		case *ast.CodeSpan:
			page.spans = append(page.spans, textOf(node, source))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.Heading:
			page.anchors = append(page.anchors, anchorOf(textOf(node, source)))
		}
	}
	return page
}

func descendants(node ast.Node) (all []ast.Node) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all = append(append(all, child), descendants(child)...)
	}
	return all
}

func textOf(node ast.Node, source []byte) (words string) {
	for _, part := range descendants(node) {
		if part, ok := part.(*ast.Text); ok {
			words += string(part.Value(source))
		}
	}
	return words
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// anchorOf follows GitHub's rule.
func anchorOf(heading string) string {
	return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
