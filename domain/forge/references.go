package forge

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Name is how items and sentences name a pull request.
func Name(number int) string { return fmt.Sprint("#", number) }

var (
	numbered  = regexp.MustCompile(`^[#!]?([1-9]\d{0,8})$`)
	pagePath  = regexp.MustCompile(`^/(?:pulls?|-/merge_requests)/([1-9]\d{0,8})(?:[/?#].*)?$`)
	dependsOn = regexp.MustCompile(`(?im)^[ \t]*(?:[-*+][ \t]+)?[*_]*depends[- ]on[*_]*:[*_]*[ \t]*(\S.*)$`)
	// Only a fence or a comment that starts a line may go unclosed.
	quotedText = regexp.MustCompile("(?sm)^[ \t]*(?:(?:[-*+]|\\d+[.)])[ \t]+)*`{3,}[^`\n]*$.*?(?:^[ \t]*`{3,}|\\z)|" +
		"^[ \t]*<!--.*?(?:-->|\\z)|`[^`\n]*<!--[^`\n]*`|<!--.*?-->")
)

// Number reads 7, #7, !7, or the address of a pull request's page in the repository at a URL.
func Number(typed, repositoryURL string) (int, bool) {
	match := numbered.FindStringSubmatch(typed)
	if n := len(repositoryURL); match == nil && n > 0 && len(typed) > n && strings.EqualFold(typed[:n], repositoryURL) {
		match = pagePath.FindStringSubmatch(typed[n:])
	}
	if match == nil {
		return 0, false
	}
	number, err := strconv.Atoi(match[1])
	return number, err == nil
}

// MayName reports whether Number could read what was typed, in some repository.
func MayName(typed string) bool { return numbered.MatchString(typed) || strings.Contains(typed, "://") }

// PageOf is the address of a pull request in the repository at a URL.
func (k Kind) PageOf(repositoryURL string, number int) string {
	return fmt.Sprint(repositoryURL, map[Kind]string{Gitea: "/pulls/", GitHub: "/pull/", GitLab: "/-/merge_requests/"}[k], number)
}

// MaxDependsOn bounds the pull requests that one may depend on.
const MaxDependsOn = 20

// DependsOn reads the Depends-On lines of a description, outside code blocks and hidden comments. What names no pull
// request of this repository is foreign, unless it is no reference at all, like a template's "none".
func DependsOn(body, repositoryURL string) (numbers []int, foreign []string) {
	for _, line := range dependsOn.FindAllStringSubmatch(quotedText.ReplaceAllString(body, ""), -1) {
		for _, word := range strings.FieldsFunc(line[1], func(r rune) bool { return strings.ContainsRune(", \t\r;()<>[]`*", r) }) {
			word = strings.TrimSuffix(word, ".")
			if number, ours := Number(word, repositoryURL); ours && !slices.Contains(numbers, number) {
				numbers = append(numbers, number)
			} else if !ours && (strings.Contains(word, "://") || strings.ContainsAny(strings.TrimRight(word, "#!"), "#!")) {
				foreign = append(foreign, word)
			}
		}
	}
	return numbers, foreign
}
