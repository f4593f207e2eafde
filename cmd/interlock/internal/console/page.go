package console

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
)

// Page lays out text for people. All that it is given is neutralised.
type Page struct {
	text strings.Builder
}

// Row is a table's cells.
type Row []string

// Line adds a line.
func (p *Page) Line(format string, args ...any) {
	p.text.WriteString(OneLine(fmt.Sprintf(format, args...)) + "\n")
}

// Heading adds a line, set apart from what came before.
func (p *Page) Heading(format string, args ...any) {
	if p.text.Len() > 0 {
		p.text.WriteString("\n")
	}
	p.Line(format, args...)
}

// List adds a heading and an indented line for each entry, or nothing if there are no entries.
func (p *Page) List(heading string, entries []string) {
	if len(entries) > 0 {
		p.Heading("%s", heading)
	}
	for _, entry := range entries {
		p.Line("  %s", entry)
	}
}

// Block adds text of any number of lines, such as a check's output.
func (p *Page) Block(text string) {
	if text != "" {
		p.text.WriteString(strings.TrimSuffix(plainOutput(text), "\n") + "\n")
	}
}

// Fields adds labels and their values, leaving out those with no value.
func (p *Page) Fields(fields ...Row) {
	writer := newTable()
	for _, field := range fields {
		if field[1] != "" {
			writer.AppendRow(cells(field))
		}
	}
	p.text.WriteString(writer.Render() + "\n")
}

// Table adds a row for each entry, leaving out columns that are empty throughout.
func Table[T any](p *Page, header Row, entries []T, row func(T) Row) {
	if len(entries) == 0 {
		return
	}
	writer := newTable()
	writer.SuppressEmptyColumns()
	writer.AppendHeader(cells(header))
	for _, entry := range entries {
		writer.AppendRow(cells(row(entry)))
	}
	p.text.WriteString(writer.Render() + "\n")
}

func newTable() table.Writer {
	style := table.StyleDefault
	style.Options = table.OptionsNoBordersAndSeparators
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	writer := table.NewWriter()
	writer.SetStyle(style)
	writer.SuppressTrailingSpaces()
	return writer
}

func cells(row Row) table.Row {
	neutral := make(table.Row, len(row))
	for i, cell := range row {
		neutral[i] = OneLine(cell)
	}
	return neutral
}
