// Command eventdocs writes the reference part of docs/events.md from the events' types and their comments.
package main

//go:generate go run .

import (
	"fmt"
	"log"
	"os"
	"strings"
)

const (
	page   = "../../docs/events.md"
	domain = "../../domain"
	marker = "<!-- The rest is written by `go generate ./internal/eventdocs`. -->\n"
)

func main() {
	_, wanted, err := render()
	if err == nil {
		err = os.WriteFile(page, []byte(wanted), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// render returns the page as it is, and as it should be.
func render() (current, wanted string, err error) {
	content, err := os.ReadFile(page)
	if err != nil {
		return "", "", err
	}
	introduction, _, found := strings.Cut(string(content), marker)
	if !found {
		return "", "", fmt.Errorf("%s lacks the line %s", page, marker)
	}
	from, err := readSource(domain)
	if err != nil {
		return "", "", err
	}
	reference, err := writeReference(from)
	return string(content), introduction + marker + reference, err
}
