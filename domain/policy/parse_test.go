package policy_test

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

const everyKey = `mode: serial
slots: 4
strategy: fast-forward
allowed_strategies: [fast-forward, squash]
allow_no_checks: true
checks_while_paused: false
failure_budget: 5
priority_head_start: 30m
branch_grace: 0s
max_overtakes: 7
full_run_every: 20
evidence_max_age: 2h
red_target_interval: 1h
limits: {waiting: 100, candidates: 6, depth: 3, batch_size: auto}
batches: {on_failure: remove-known-bad, split_runs: 0}
risk: {high: [/migrations/], low: [docs, "**/*.md"]}
retries: {infrastructure: 4, provider: 0, flake: 0}
freeze_windows:
  - name: weekend
    from: Fri 16:00
    until: Mon 8:00
    time_zone: Europe/Berlin
    allow_hotfixes: true
checks:
  - name: unit
    command: |
      cd api
      make test
    paths: [api, "**/*.go"]
    timeout: 90s
  - name: café
    external: true
    producer: ci
    start_timeout: 1h30m
    accept_skipped: true
    accept_neutral: true
    quarantined: true
post_merge:
  checks: [{name: unit, command: make all, timeout: 2h}, {name: soak, producer: lab}]
  reuse_candidate_evidence: true
  verified_branch: verified/main
  bisect_runs: 0
`

func read(file string) (policy.Policy, error) {
	return policy.Default().Amend(policy.Amendment{File: &file}, "ops")
}

func mustRead(t *testing.T, file string) policy.Policy {
	t.Helper()
	p, err := read(file)
	if err != nil {
		t.Fatalf("read %q: %v", file, err)
	}
	return p
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

const hour = policy.Duration(time.Hour)

func TestEveryKeyIsRead(t *testing.T) {
	same(t, "policy", mustRead(t, everyKey), policy.Policy{
		Mode: planner.Serial, Slots: 4, Strategy: repo.FastForward, AllowedStrategies: []repo.Strategy{repo.Squash, repo.FastForward},
		AllowNoChecks: true, FailureBudget: 5, PriorityHeadStart: hour / 2, MaxOvertakes: 7, FullRunEvery: 20, EvidenceMaxAge: 2 * hour, RedTargetInterval: hour,
		Limits: policy.Limits{Waiting: 100, Candidates: new(6), Depth: new(3)}, Batches: policy.Batches{OnFailure: planner.RemoveKnownBad},
		Risk: policy.Risk{High: []string{"migrations"}, Low: []string{"docs", "**/*.md"}}, Retries: policy.Retries{Infrastructure: 4, Flake: new(0)},
		FreezeWindows: []policy.FreezeWindow{{Name: "weekend", From: "Fri 16:00", Until: "Mon 8:00", TimeZone: "Europe/Berlin", AllowHotfixes: true}},
		Checks: []policy.Check{
			{Name: "unit", Command: "cd api\nmake test", Paths: []string{"api", "**/*.go"}, Timeout: hour / 40},
			{Name: "café", External: true, Producer: "ci", Timeout: hour, StartTimeout: hour * 3 / 2, AcceptSkipped: true, AcceptNeutral: true, Quarantined: true},
		},
		PullRequests: policy.Default().PullRequests,
		PostMerge: policy.PostMerge{ReuseCandidateEvidence: true, VerifiedBranch: "verified/main", Checks: []policy.Check{
			{Name: "unit", Command: "make all", Timeout: 2 * hour},
			{Name: "soak", External: true, Producer: "lab", Timeout: hour, StartTimeout: hour / 6},
		}},
	})
}

func TestDefaults(t *testing.T) {
	same(t, "policy", mustRead(t, "checks: [{name: ci, external: true, paths: []}]"), policy.Policy{
		PullRequests: policy.PullRequests{Label: "merge-queue", Evidence: policy.BothLayers, HoldLabels: []string{"do-not-merge"}, OnDrift: policy.ReportDrift, NativeMethod: repo.Merge},
		Mode:         planner.Adaptive, Slots: 4, Strategy: repo.Merge, AllowedStrategies: repo.Strategies(),
		ChecksWhilePaused: true, FailureBudget: 3, PriorityHeadStart: hour, BranchGrace: hour, PostMerge: policy.PostMerge{BisectRuns: 12},
		MaxOvertakes: 50, RedTargetInterval: hour / 12, Limits: policy.Limits{Waiting: 10_000},
		Batches: policy.Batches{OnFailure: planner.Split, SplitRuns: 8}, Retries: policy.Retries{Infrastructure: 2, Provider: 1},
		Checks: []policy.Check{{Name: "ci", External: true, Producer: "ops", Timeout: hour, StartTimeout: hour / 6}},
	})
	same(t, "strategy", mustRead(t, "allow_no_checks: true\nallowed_strategies: [rebase, merge]").Strategy, repo.Rebase)
}

func asUTF16(file string, bigEndian bool) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(file)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	crlf := strings.ReplaceAll(everyKey, "\n", "\r\n")
	for name, saved := range map[string]string{
		"BOM":                "\ufeff" + everyKey,
		"CRLF":               crlf,
		"CR":                 strings.ReplaceAll(everyKey, "\n", "\r"),
		"UTF-16LE":           asUTF16("\ufeff"+crlf, false),
		"UTF-16BE":           asUTF16("\ufeff"+crlf, true),
		"UTF-16LE, no BOM":   asUTF16(everyKey, false),
		"UTF-16BE, no BOM":   asUTF16(everyKey, true),
		"a Latin-1 comment":  "# r\xe8gles\n" + everyKey,
		"document markers":   "---\n" + everyKey + "---\n",
		"other letter cases": strings.NewReplacer("serial", "Serial", "fast-forward", "FAST_FORWARD", "true", "Yes", "false", "OFF", "1h30m", "1H 30M").Replace(everyKey),
	} {
		file, err := policy.DecodeFile([]byte(saved))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		same(t, name, mustRead(t, file), mustRead(t, everyKey))
	}
	if _, err := policy.DecodeFile([]byte("slots: 1\nname: caf\xe9\n")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("Latin-1 in a value: got %v, want an error for line 2", err)
	}
}

func TestCommandsKeepTheirMeaning(t *testing.T) {
	for written, want := range map[string]string{
		`"! grep -r TODO ."`:       "! grep -r TODO .",
		`true`:                     "true",
		`make test # it's quick`:   "make test",
		`echo "a" 'b' \" # quoted`: `echo "a" 'b' \"`,
		`'grep "a #b" file'`:       `grep "a #b" file`,
		`echo a#b *.go`:            "echo a#b *.go",
	} {
		same(t, written, mustRead(t, "checks:\n- name: a\n  command: "+written).Checks[0].Command, want)
	}
}

func TestAliases(t *testing.T) {
	p := mustRead(t, "checks:\n- {name: a, command: &run make, paths: &code [src]}\n- {name: b, command: *run, paths: *code}")
	same(t, "the second check", p.Checks[1], policy.Check{Name: "b", Command: "make", Paths: []string{"src"}, Timeout: hour})
}

const aCheck = "checks:\n- name: a\n  command: make\n"

var badFiles = map[string]string{
	"":                                                     "has no checks",
	"- make":                                               "line 1 of the policy: expected keys",
	aCheck + "stratgy: merge":                              `line 4 of the policy: unknown key "stratgy" / did you mean strategy?`,
	aCheck + "  timeOut: 1m":                               `line 4 of the policy: unknown key "timeOut" / did you mean timeout?`,
	aCheck + "reviewers: 2":                                "the keys here are mode, slots",
	aCheck + "slots: 1\nslots: 2":                          "line 5 of the policy: slots is set twice",
	aCheck + "slots:":                                      "line 4 of the policy: slots has no value",
	aCheck + "slots: 1.5":                                  `"1.5" is not a whole number`,
	aCheck + "slots: 0":                                    "slots is 0, and must be from 1 to 1000",
	aCheck + "failure_budget: 101":                         "failure_budget is 101",
	aCheck + "branch_grace: -1s":                           "branch_grace is -1s",
	aCheck + "priority_head_start: 721h":                   "priority_head_start is 721h",
	aCheck + "mode: batches":                               `"batches" is not one of: serial`,
	aCheck + "allow_no_checks: maybe":                      "neither true nor false",
	aCheck + "allowed_strategies: []":                      "nothing could land",
	aCheck + "---\nslots: 2":                               "line 5 of the policy: a second YAML document",
	aCheck + "  timeout: 30":                               "not a duration with a unit",
	aCheck + "  timeout: 0":                                "cannot be 0",
	aCheck + "  external: true":                            "is external and also has a command",
	aCheck + "  accept_skipped: true":                      "cannot have producer",
	aCheck + "  paths: *.go":                               "quote values that start with *",
	aCheck + "  paths: docs, api":                          "line 4 of the policy: paths: each pattern needs an entry",
	aCheck + "  paths: ['!docs']":                          "is not a pattern",
	aCheck + "  paths: [../docs]":                          "is not a pattern",
	aCheck + `  paths: ['docs\api']`:                       "is not a pattern",
	aCheck + "  paths: ['[a']":                             "is not a pattern",
	aCheck + "- {name: a, command: b}":                     `two checks are named "a"`,
	aCheck + "\tslots: 1":                                  "line 4 of the policy is not valid YAML",
	aCheck + "strategy: merge\nallowed_strategies: squash": "not among allowed_strategies",
	aCheck + strings.Repeat("#", policy.MaxFileBytes):      "the limit is 262144",
	"checks: [{name: a}]":                                  "has no command",
	"checks: [{command: a}]":                               "is empty",
	"checks: &all [*all]":                                  "expected keys",
	"checks: [&a {name: a, command: b}, {<<: *a}]":         "merge keys are not supported",
	"checks:\n- name: a\n  command: ! grep x":              "line 3 of the policy: command: a value that starts with ! must be quoted",
	"checks:\n- name: a\n  command: !grep x":               "must be quoted",
	"checks:\n- name: a\n  command: [ -f x ]":              "quote it if it starts with [",
	"checks:\n- name: a\n  command: #!/bin/sh":             "command has no value",
	"checks:\n- name: a\n  command: grep 'a #b'":           "line 3 of the policy: command: YAML takes the rest of the line",
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	for file, want := range badFiles {
		_, err := read(file)
		refusal, known := errors.AsType[*fault.Error](err)
		if !known || refusal.Code != fault.InvalidArgument || !strings.Contains(refusal.Message+" / "+refusal.Hint, want) {
			t.Errorf("%.80q:\n got %#v\nwant %s", file, err, want)
		}
	}
}

func TestTheReferenceExampleIsValid(t *testing.T) {
	page, err := os.ReadFile("../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml policy.yaml\n")
	example, _, _ = strings.Cut(example, "```")
	same(t, "checks for a schema", required(mustRead(t, example), "graph/schema.graphql"), "unit web integration")
	for line := range strings.Lines(everyKey) {
		if key, _, isKey := strings.Cut(strings.TrimLeft(line, " -"), ":"); isKey && !strings.Contains(string(page), "\n| `"+key+"` |") {
			t.Errorf("the reference has no row for %s", key)
		}
	}
}

// FuzzFile holds every file to one of two ends: a refusal for the user, or a policy that survives being written.
func FuzzFile(f *testing.F) {
	f.Add([]byte(everyKey))
	f.Add([]byte(asUTF16(everyKey, false)))
	for _, command := range []string{`"! a"`, `"a\n\n  b"`, `"a: #b"`, `"null"`, `"a\r\nb"`, `"\u2028a\u00a0'"`, `"a \n\tb"`} {
		f.Add([]byte("checks: [{name: '1', paths: ['*', 'a,b'], command: " + command + "}]"))
	}
	for file := range badFiles {
		f.Add([]byte(file[:min(len(file), 200)]))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		var p policy.Policy
		file, err := policy.DecodeFile(saved)
		if err == nil {
			p, err = read(file)
		}
		if err != nil {
			same(t, err.Error(), fault.CodeOf(err), fault.InvalidArgument)
			return
		}
		written, err := p.File()
		if err != nil {
			t.Fatal(err)
		}
		same(t, written, mustRead(t, written), p)
	})
}
