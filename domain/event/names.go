package event

import (
	"slices"
	"strings"
)

// IsNamed reports whether a pattern is an event's whole name, or its noun.
func IsNamed(name, pattern string) bool {
	noun, _, _ := strings.Cut(name, ".")
	return pattern == name || pattern == noun
}

// Matches is the rule of every `on`: any pattern may name the event, and an empty list takes all.
func Matches(name string, on []string) bool {
	return len(on) == 0 || slices.ContainsFunc(on, func(pattern string) bool { return IsNamed(name, pattern) })
}
