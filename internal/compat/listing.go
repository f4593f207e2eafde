package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Listing gives the traits of each name in an interface. Names and traits are promises: more may be made, and none
// taken back. A trait that Requires made is the reverse: a name may lose one, and never gain one.
type Listing map[string][]string

const (
	requirement = "requires "
	// A line is a name, or "name — trait · trait". Neither mark occurs in a Go type or a flag's default.
	nameEnd   = " — "
	separator = " · "
)

// Requires makes a trait of something that users must supply.
func Requires(what string) string { return requirement + what }

// Add lists a name, with more traits if any.
func (l Listing) Add(name string, traits ...string) { l[name] = append(l[name], traits...) }

// String is the record that JudgeListings reads.
func (l Listing) String() string {
	var record strings.Builder
	for _, name := range slices.Sorted(maps.Keys(l)) {
		record.WriteString(name)
		if len(l[name]) > 0 {
			record.WriteString(nameEnd + strings.Join(l[name], separator))
		}
		record.WriteString("\n")
	}
	return record.String()
}

func parseListing(record string) Listing {
	listing := Listing{}
	for line := range strings.Lines(record) {
		name, traits, found := strings.Cut(strings.TrimRight(line, "\r\n"), nameEnd)
		if listing.Add(name); found {
			listing.Add(name, strings.Split(traits, separator)...)
		}
	}
	return listing
}

// JudgeListings is the Judge of a Listing.
func JudgeListings(recorded, current string) (breaks []string, _ error) {
	before, after := parseListing(recorded), parseListing(current)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		traits, kept := after[name]
		if !kept {
			breaks = append(breaks, name+" is gone")
			continue
		}
		for _, trait := range before[name] {
			if !strings.HasPrefix(trait, requirement) && !slices.Contains(traits, trait) {
				breaks = append(breaks, fmt.Sprintf("%s has lost: %s", name, trait))
			}
		}
		for _, trait := range traits {
			if strings.HasPrefix(trait, requirement) && !slices.Contains(before[name], trait) {
				breaks = append(breaks, fmt.Sprintf("%s now %s", name, trait))
			}
		}
	}
	return breaks, nil
}
