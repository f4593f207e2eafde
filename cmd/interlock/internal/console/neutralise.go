package console

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// drivesTerminal reports whether r can move the cursor, start an escape sequence or reorder the text around it.
func drivesTerminal(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
}

// Neutralise replaces what could drive a terminal with U+FFFD. Line breaks and tabs are kept.
func Neutralise(text string) string {
	return strings.Map(func(r rune) rune {
		if drivesTerminal(r) {
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

var flattener = strings.NewReplacer("\n", " ", "\t", " ")

// OneLine is Neutralise for text that must not start a line or a column of its own.
func OneLine(text string) string { return flattener.Replace(Neutralise(text)) }

// decoration is what test tools print to colour text and to clear a line.
var decoration = regexp.MustCompile("\x1b\\[[0-9;:]*[mK]")

// plainOutput makes a program's output readable. Each state of a progress bar gets a line, so none hides another.
func plainOutput(output string) string {
	return Neutralise(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decoration.ReplaceAllString(output, "")))
}

// escapeInJSON escapes what encoding/json lets through. Such characters occur only in strings, so the value is kept.
func escapeInJSON(encoded string) string {
	var escaped strings.Builder
	for _, r := range encoded {
		if drivesTerminal(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
