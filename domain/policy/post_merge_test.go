package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
)

func TestBadPostMergeSectionsAreRefused(t *testing.T) {
	var many strings.Builder
	for i := range policy.MaxChecks + 1 {
		fmt.Fprintf(&many, "{name: c%d, command: x},", i)
	}
	refusals := map[string]string{
		"checks: [{name: b, command: x, paths: [docs]}]":         "has paths",
		"checks: [{name: b}]":                                    "has no command",
		"checks: [{name: b, command: x}, {name: b, command: y}]": `two checks are named "b"`,
		"checks: [" + many.String() + "]":                        "the limit is 100",
		"bisect_runs: 51":                                        "bisect_runs is 51",
		"bisect_runs: -1":                                        "bisect_runs is -1",
		"bisect: 3":                                              `unknown key "bisect"`,
	}
	for _, branch := range []string{"interlock", "interlock/q/x", "refs/heads/x", "HEAD", "a.lock", "a.lock/b", "a..b", "a//b", "-a", "a/", "a b", strings.Repeat("a", 201)} {
		refusals["verified_branch: '"+branch+"'"] = "cannot be the verified_branch"
	}
	for section, want := range refusals {
		if _, err := read(aCheck + "post_merge: {" + section + "}"); err == nil || fault.CodeOf(err) != fault.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", section, err, want)
		}
	}
}

func TestPostMergeNeverBearsOnMergeability(t *testing.T) {
	plain, validated := mustRead(t, aCheck), mustRead(t, aCheck+"post_merge: {checks: [{name: b, command: x}], verified_branch: v1.x/ok}")
	same(t, "digest", validated.Digest(), plain.Digest())
	same(t, "required checks", required(validated, "any"), "a")
	same(t, "bisect_runs", validated.PostMerge.BisectRuns, 12)
}

func TestPostMergeChecksAreAmendedApart(t *testing.T) {
	before := mustRead(t, aCheck+"post_merge: {checks: [{name: a, command: old, timeout: 2h}]}")
	changed, err := before.Amend(policy.Amendment{PostMergeChecks: []policy.Check{{Name: "a", Command: "new"}}}, "ops")
	same(t, "error", err, nil)
	same(t, "post-merge checks", changed.PostMerge.Checks, []policy.Check{{Name: "a", Command: "new", Timeout: 2 * hour}})
	same(t, "the policy that was amended", before.PostMerge.Checks[0].Command, "old")
	removed, err := changed.Amend(policy.Amendment{RemovePostMergeChecks: []string{"a"}}, "ops")
	same(t, "error", err, nil)
	same(t, "the policy without them", removed, mustRead(t, aCheck))
}

func TestTheSameTestMayDifferOnlyInPathsAndTimeLimits(t *testing.T) {
	first := func(check string) policy.Check { return mustRead(t, "checks: [{"+check+"}]").Checks[0] }
	for pair, want := range map[[2]string]bool{
		{"name: a, command: x", "name: a, command: x, paths: [docs], timeout: 1m"}: true,
		{"name: a, producer: x", "name: a, producer: x, start_timeout: 1m"}:        true,
		{"name: a, command: x", "name: b, command: x"}:                             false,
		{"name: a, command: x", "name: a, command: y"}:                             false,
		{"name: a, producer: x", "name: a, producer: y"}:                           false,
		{"name: a, producer: x", "name: a, producer: x, accept_skipped: true"}:     false,
	} {
		same(t, fmt.Sprint(pair), first(pair[0]).IsSameTest(first(pair[1])), want)
	}
}
