// Package console prints a command's result for people or as JSON, and keeps outside text from driving the terminal.
package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// Console is a command's standard output, which takes its result, and standard error, which takes all else.
type Console struct {
	Stdout, Stderr io.Writer
	// JSON makes results print as JSON.
	JSON bool

	hasResult bool
}

// HasResult reports whether a result has been printed.
func (c *Console) HasResult() bool { return c.hasResult }

// Write adds to a result that is passed on byte for byte.
func (c *Console) Write(raw []byte) (int, error) {
	c.hasResult = true
	return c.Stdout.Write(raw)
}

// Say tells the person of progress or trouble.
func (c *Console) Say(format string, args ...any) {
	fmt.Fprintln(c.Stderr, "interlock: "+Neutralise(fmt.Sprintf(format, args...)))
}

// Try follows Say with what to try, unless hint is empty.
func (c *Console) Try(hint string) {
	if hint != "" {
		fmt.Fprintln(c.Stderr, "Try: "+Neutralise(hint))
	}
}

// Aside lays out more than a line on standard error, set apart from what is around it.
func (c *Console) Aside(render func(*Page)) {
	var page Page
	render(&page)
	if page.text.Len() > 0 {
		fmt.Fprintf(c.Stderr, "\n%s\n", page.text.String())
	}
}

// Print prints a command's result: value as JSON, or else what render lays out.
func Print[T any](c *Console, value T, render func(*Page)) error {
	return write(c, value, "  ", render)
}

// Stream is Print for one of many results, each of which is a single line of JSON.
func Stream[T any](c *Console, value T, render func(*Page)) error {
	return write(c, value, "", render)
}

// Show prints a part of a result that is for people.
func (c *Console) Show(render func(*Page)) error {
	var page Page
	render(&page)
	return c.put(page.text.String())
}

func write[T any](c *Console, value T, indent string, render func(*Page)) error {
	if !c.JSON {
		return c.Show(render)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("encode the result: %w", err)
	}
	return c.put(escapeInJSON(encoded.String()))
}

func (c *Console) put(output string) error {
	c.hasResult = true
	if _, err := io.Copy(c.Stdout, strings.NewReader(output)); err != nil {
		return fmt.Errorf("print the result: %w", err)
	}
	return nil
}
