package policy

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/interlock-mq/interlock/domain/text"
)

const maxPatternBytes = 500

// CheckPattern refuses what could only ever match nothing, since that would silently switch a check off.
// The owner, such as "the webhook", is for the error.
func CheckPattern(owner, pattern string) error {
	if err := text.CheckLine("a path of "+owner, pattern, maxPatternBytes); err != nil {
		return err
	}
	unmatchable := slices.ContainsFunc(strings.Split(pattern, "/"), func(part string) bool { return part == "" || part == "." || part == ".." })
	if unmatchable || strings.HasPrefix(pattern, "!") || strings.Contains(pattern, `\`) || !doublestar.ValidatePattern(pattern) {
		return invalid("the path %q of %s is not a pattern", pattern, owner).
			Try("write it from the repository's root with forward slashes and no negation, such as services/api/**")
	}
	return nil
}

// Covers reports whether any of some patterns names a path. One that names a folder means all that is in it, since
// a miss would skip a check.
func Covers(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
	})
}
