package forge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// CodeOwnersPaths are where GitHub looks for the file, in order. GitLab says itself whose approval it wants.
var CodeOwnersPaths = []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"}

// CodeOwners is a CODEOWNERS file. The last rule that matches a path names its owners.
type CodeOwners []ownerRule

type ownerRule struct{ globs, owners []string }

// ownerWord keeps an escaped space inside its word.
var ownerWord = regexp.MustCompile(`(?:\\.|[^\s\\])+`)

// ParseCodeOwners keeps each owner without its @. An email address matches nobody, so that doubt asks for more
// approval, never less.
func ParseCodeOwners(file string) (rules CodeOwners) {
	for line := range strings.Lines(strings.TrimPrefix(file, "\ufeff")) {
		words := ownerWord.FindAllString(line, -1)
		if comment := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "#") }); comment >= 0 {
			words = words[:comment]
		}
		if len(words) == 0 {
			continue
		}
		rule := ownerRule{globs: globsOf(words[0])}
		for _, owner := range words[1:] {
			rule.owners = append(rule.owners, strings.TrimPrefix(owner, "@"))
		}
		rules = append(rules, rule)
	}
	return rules
}

// literalBrackets escapes the brackets that are not escaped yet, since CODEOWNERS has no classes or alternatives.
var literalBrackets = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, `\{`, `\{`, "[", `\[`, "{", `\{`)

func globsOf(pattern string) []string {
	glob := literalBrackets.Replace(strings.Trim(pattern, "/"))
	if !strings.HasPrefix(pattern, "/") && !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	switch {
	case glob == "":
		return []string{"**"}
	case strings.HasSuffix(pattern, "/"):
		return []string{glob + "/**/*"}
	case strings.HasSuffix(pattern, "/*"):
		return []string{glob}
	}
	return []string{glob, glob + "/**"}
}

// Claim is a need for the approval of one of a path's owners.
type Claim struct {
	// Path is the first of those that it is for.
	Path   string
	Owners []string
}

// Claims lists what changing some paths needs, once for each rule that applies.
func (c CodeOwners) Claims(paths []string) (claims []Claim) {
	applied := map[int]bool{}
	for _, path := range paths {
		for i, rule := range slices.Backward(c) {
			if !slices.ContainsFunc(rule.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) }) {
				continue
			}
			if !applied[i] && len(rule.owners) > 0 {
				claims = append(claims, Claim{path, rule.owners})
			}
			applied[i] = true
			break
		}
	}
	return claims
}
