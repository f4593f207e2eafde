package event

import (
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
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

// Has reports whether a pattern names any of the catalog's events.
func (c Catalog) Has(pattern string) bool {
	return slices.ContainsFunc(c.Names(), func(name string) bool { return IsNamed(name, pattern) })
}

// CheckPattern refuses a pattern that names none of some events, since silence would look like an answer.
func CheckPattern(pattern string, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return IsNamed(name, pattern) }) {
		return nil
	}
	err := fault.New(fault.InvalidArgument, "no event is named %q", text.Clip(pattern, 80))
	if nearest, found := text.Nearest(pattern, names); found {
		return err.Try("did you mean %s?", nearest)
	}
	return err.Try("give a noun such as item, or a whole name such as item.completed")
}
