// Package text checks and shapes the words that people type and read.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/interlock-mq/interlock/domain/fault"
)

// Limits on what users type.
const (
	MaxNameBytes   = 63
	MaxReasonBytes = 1000
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9]+([._-]+[A-Za-z0-9]+)*$`)

// CheckName accepts a name that is safe in a ref, a URL and a stream's name. What is named is, say, "queue".
func CheckName(what, name string) error {
	if len(name) > MaxNameBytes || !namePattern.MatchString(name) || strings.Contains(name, "..") || strings.HasSuffix(name, ".lock") {
		return fault.New(fault.InvalidArgument, "%q cannot be the name of a %s", Clip(name, 80), what).
			Try("use up to %d letters and digits, with dots, dashes or underscores between them", MaxNameBytes)
	}
	return nil
}

// CheckProse accepts free text of at most limit bytes. Line breaks and tabs are its only control characters.
func CheckProse(what, prose string, limit int) error {
	if len(prose) > limit {
		return fault.New(fault.InvalidArgument, "%s is %d bytes long, and the limit is %d", what, len(prose), limit)
	}
	if !utf8.ValidString(prose) || strings.ContainsFunc(prose, isHidden) {
		return fault.New(fault.InvalidArgument, "%s holds a control character or is not UTF-8", what)
	}
	return nil
}

// CheckLine is CheckProse for text that must fit on one line.
func CheckLine(what, line string, limit int) error {
	if strings.ContainsAny(line, "\r\n") {
		return fault.New(fault.InvalidArgument, "%s must be one line", what)
	}
	return CheckProse(what, line, limit)
}

func isHidden(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' }

// Clip makes outside text fit to record: valid UTF-8 of at most limit bytes, with no hidden characters.
func Clip(outside string, limit int) string {
	const ellipsis = "…"
	clean := strings.Map(func(r rune) rune {
		if isHidden(r) {
			return utf8.RuneError
		}
		return r
	}, strings.TrimSpace(outside))
	if len(clean) <= limit {
		return clean
	}
	if limit < len(ellipsis) {
		return ""
	}
	return strings.ToValidUTF8(clean[:limit-len(ellipsis)], "") + ellipsis
}

// Nearest returns the choice that a misspelt word most likely meant.
func Nearest(word string, choices []string) (nearest string, found bool) {
	best := min(len(word)/3+2, 4)
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(Clip(word, 200)), strings.ToLower(choice)); distance < best {
			nearest, found, best = choice, true, distance
		}
	}
	return nearest, found
}

// List joins up to limit names for a sentence, and counts the rest.
func List(names []string, limit int) string {
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// Count writes a number with its noun, such as "2 items".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration writes a duration without trailing zero units, such as "1h30m".
func Duration(d time.Duration) string {
	written := d.String()
	if strings.HasSuffix(written, "m0s") {
		written = strings.TrimSuffix(written, "0s")
	}
	if strings.HasSuffix(written, "h0m") {
		written = strings.TrimSuffix(written, "0m")
	}
	return written
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+:,./][A-Za-z0-9_@%+=:,./-]*$`)

// ShellWord quotes a name for a suggested command, so that pasting the command runs nothing else.
func ShellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
