package policy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

func required(p policy.Policy, paths ...string) string {
	var names []string
	for _, check := range p.Required(paths) {
		names = append(names, check.Name)
	}
	return strings.Join(names, " ")
}

func TestPathsChooseChecks(t *testing.T) {
	p := mustRead(t, `checks:
- {name: api, command: a, paths: ./api/}
- {name: root, command: a, paths: "*.md"}
- {name: deep, command: a, paths: "**/*.md"}
- {name: mod, command: a, paths: ["/{api,web}/go.mod"]}`)
	for paths, want := range map[string]string{
		"":                      "",
		"api/v1/.hidden":        "api",
		"apiary/a.go API/a.go":  "",
		"README.md":             "root deep",
		"docs/a.md":             "deep",
		"web/go.mod":            "mod",
		"api/moved.go moved.go": "api",
		"added.go api/added.go": "api",
	} {
		same(t, paths, required(p, strings.Fields(paths)...), want)
	}
	same(t, "a check without paths", required(mustRead(t, aCheck)), "a")
}

// Stored candidates carry the digest, so it must not change between releases.
func TestDigestIsStable(t *testing.T) {
	same(t, "digest", mustRead(t, everyKey).Digest(), "f72a3c5d5c369122bc5f9becfa54cc33edf5e0967da6eae347eecd87d4020a2a")
}

func TestDigestCoversOnlyMergeability(t *testing.T) {
	for _, test := range []struct {
		from, to string
		bears    bool
	}{
		{"slots: 4", "slots: 5", false},
		{"paused: false", "paused: true", false},
		{"budget: 5", "budget: 6", false},
		{"start: 30m", "start: 1m", false},
		{"grace: 0s", "grace: 1s", false},
		{"90s", "91s", false},
		{"1h30m", "2h", false},
		{`[api, "**/*.go"]`, `["**/*.go", api/]`, false},
		{"[fast-forward, squash]", "[squash, fast-forward]", false},
		{"strategy: fast-forward", "strategy: squash", true},
		{", squash]", "]", true},
		{"no_checks: true", "no_checks: false", true},
		{"name: unit", "name: units", true},
		{"make test", "make", true},
		{"[api,", "[web,", true},
		{"producer: ci", "producer: cd", true},
		{"skipped: true", "skipped: false", true},
		{"neutral: true", "neutral: false", true},
	} {
		edited := strings.Replace(everyKey, test.from, test.to, 1)
		if changed := mustRead(t, edited).Digest() != mustRead(t, everyKey).Digest(); changed != test.bears || edited == everyKey {
			t.Errorf("from %q to %q: the digest changed: %t, want %t", test.from, test.to, changed, test.bears)
		}
	}
	reordered := mustRead(t, everyKey)
	reordered.Checks[0], reordered.Checks[1] = reordered.Checks[1], reordered.Checks[0]
	same(t, "with the checks reordered", reordered.Digest(), mustRead(t, everyKey).Digest())
}

func TestAPolicyReadsBackFromTheLog(t *testing.T) {
	for _, file := range []string{everyKey, "allow_no_checks: true", aCheck + "  paths: []"} {
		var stored policy.Policy
		encoded, err := json.Marshal(mustRead(t, file))
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(encoded, &stored); err != nil {
			t.Fatal(err)
		}
		same(t, string(encoded), stored, mustRead(t, file))
	}
}

func TestFlagsAmendAPolicy(t *testing.T) {
	const before = "slots: 2\nchecks: [{name: a, command: x, paths: p, timeout: 1m}, {name: b, producer: ci, accept_skipped: true}]"
	checks := func(list ...policy.Check) policy.Amendment { return policy.Amendment{Checks: list} }
	for name, test := range map[string]struct {
		amendment policy.Amendment
		want      string
	}{
		"nothing":         {policy.Amendment{RemoveChecks: []string{"absent"}}, before},
		"a command":       {checks(policy.Check{Name: "a", Command: " y "}), strings.Replace(before, "command: x", "command: y", 1)},
		"a producer":      {checks(policy.Check{Name: "b", External: true, Producer: "cd"}), strings.Replace(before, "ci,", "cd,", 1)},
		"no producer":     {checks(policy.Check{Name: "b", External: true}), before},
		"to external":     {checks(policy.Check{Name: "a", External: true}), strings.Replace(before, "command: x", "producer: dev", 1)},
		"to a command":    {checks(policy.Check{Name: "b", Command: "y"}), strings.Replace(before, "producer: ci, accept_skipped: true", "command: y", 1)},
		"removed, added":  {policy.Amendment{RemoveChecks: []string{"a", "b"}, Checks: []policy.Check{{Name: "a", Command: "make"}}}, "slots: 2\n" + aCheck},
		"a file":          {policy.Amendment{File: new(aCheck)}, aCheck},
		"flags over file": {policy.Amendment{File: new(aCheck + "slots: 7"), Slots: new(3), Strategy: repo.Squash}, aCheck + "slots: 3\nstrategy: squash"},
	} {
		original := mustRead(t, before)
		got, err := original.Amend(test.amendment, "dev")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		same(t, name, got, mustRead(t, test.want))
		same(t, name+", the original", original, mustRead(t, before))
	}
	if _, err := policy.Default().Amend(checks(policy.Check{Name: "a", Command: "x"}, policy.Check{Name: "a", External: true}), "dev"); err == nil {
		t.Error("two flags for one name were accepted")
	}
}
