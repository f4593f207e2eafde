package git

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	maxSaidLines   = 12
	maxLineBytes   = 300
	maxPersonBytes = 256
	maxListed      = 10
)

// chatter is what git prints around the lines that matter.
var chatter = regexp.MustCompile(`^(hint:|Please make sure you have|and the repository exists|error: failed to push some refs` +
	`|Warning: Permanently added|@@@|remote:$|(remote: )?(\w+ (objects|deltas):|Total \d))`)

// lastWords condenses git's standard error into one line.
func lastWords(stderr string) string {
	var said []string
	for _, line := range strings.FieldsFunc(stderr, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if line = printable(line, maxLineBytes); line != "" && !chatter.MatchString(line) {
			said = append(said, strings.TrimPrefix(line, "fatal: "))
		}
	}
	said = slices.Compact(said)
	return strings.Join(said[max(0, len(said)-maxSaidLines):], "; ")
}

// printable makes text valid UTF-8 of at most limit bytes, without control characters.
func printable(text string, limit int) string {
	text = strings.TrimSpace(strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, strings.ToValidUTF8(text, "\uFFFD")))
	if len(text) > limit {
		text = strings.TrimSpace(strings.ToValidUTF8(text[:limit], ""))
	}
	return text
}

// cleanPerson makes a person fit for a commit's header, taking any part that is empty from fallback.
func cleanPerson(person, fallback repo.Person) repo.Person {
	brackets := strings.NewReplacer("<", "", ">", "")
	return repo.Person{
		Name:  cmp.Or(printable(brackets.Replace(person.Name), maxPersonBytes), fallback.Name),
		Email: cmp.Or(printable(brackets.Replace(person.Email), maxPersonBytes), fallback.Email),
	}
}

// someOf lists names for a sentence, and counts those that do not fit.
func someOf(names []string) string {
	shown := make([]string, min(len(names), maxListed))
	for i := range shown {
		shown[i] = printable(names[i], maxLineBytes)
	}
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-maxListed)
	}
	return strings.Join(shown, ", ")
}

// records splits output in which every record ends with the terminator.
func records(output, terminator string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, terminator), terminator)
}

// perLine is input for a git command that reads one id from each line.
func perLine(prefix string, ids []repo.CommitID) string {
	var input strings.Builder
	for _, id := range ids {
		input.WriteString(prefix + string(id) + "\n")
	}
	return input.String()
}

func commitIDs(text string) []repo.CommitID {
	var ids []repo.CommitID
	for field := range strings.FieldsSeq(text) {
		ids = append(ids, repo.CommitID(field))
	}
	return ids
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
