package policy_test

import (
	"strings"
	"testing"
)

func TestProposalKeysAreReadAndWrittenBack(t *testing.T) {
	p := mustRead(t, aCheck+"proposals: {branches: [feature/**, fix-*], required: true, checks: [{name: lint, command: x, paths: docs}]}")
	file, err := p.File()
	same(t, "the error", err, nil)
	same(t, "the policy, read back", mustRead(t, file), p)
	same(t, "the digest of mergeability", p.Digest(), mustRead(t, aCheck).Digest())
	same(t, "the checks of a change elsewhere", len(p.Proposals.For([]string{"main.go"})), 0)
	for branch, want := range map[string]bool{"feature/a/b": true, "fix-1": true, "fix-1/old": false, "features/a": false} {
		same(t, branch, p.Proposals.Matches(branch), want)
	}
}

func TestBadProposalSectionsAreRefused(t *testing.T) {
	for section, want := range map[string]string{
		"required: true":                                         "no proposal check to require",
		"checks: [{name: b, producer: ci}]":                      "is external or quarantined",
		"checks: [{name: b}]":                                    "has no command",
		"checks: [{name: b, command: x}, {name: b, command: y}]": `two checks are named "b"`,
		"branches: ['!main']":                                    "is not a pattern",
	} {
		if _, err := read(aCheck + "proposals: {" + section + "}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", section, err, want)
		}
	}
}
