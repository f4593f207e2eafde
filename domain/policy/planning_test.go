package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
)

func withCheck(t *testing.T, file string) policy.Policy {
	t.Helper()
	return mustRead(t, "checks: [{name: test, command: make}]\n"+file)
}

func TestLimitsFollowTheModeUnlessSet(t *testing.T) {
	type bounds struct{ slots, depth, batchSize, flakeRetries int }
	for file, want := range map[string]bounds{
		"slots: 6":                    {6, policy.MaxSlots, 100, 3},
		"slots: 6\nmode: serial":      {1, 1, 1, 0},
		"slots: 6\nmode: speculative": {6, 6, 1, 0},
		"slots: 6\nmode: batch":       {6, 6, 8, 0},
		"slots: 6\nmode: hybrid\nlimits: {candidates: 4, depth: 2, batch_size: 3}\nretries: {flake: 1}": {4, 2, 3, 1},
		"retries: {flake: 0}": {4, policy.MaxSlots, 100, 0},
	} {
		rules := withCheck(t, file).Rules()
		same(t, file, bounds{rules.Slots, rules.Depth, rules.BatchSize, rules.FlakeRetries}, want)
	}
}

func TestRiskClasses(t *testing.T) {
	risk := withCheck(t, "risk: {high: [migrations], low: [docs, '**/*.md']}").Risk
	for _, test := range []struct {
		paths       string
		asked, want planner.Risk
	}{
		{"docs/a api/README.md", "", planner.LowRisk},
		{"docs/a api/main.go", "", planner.NormalRisk},
		{"docs/a migrations/notes.md", "", planner.HighRisk},
		{"", "", planner.NormalRisk},
		{"docs/a", planner.HighRisk, planner.HighRisk},
		{"api/main.go", planner.LowRisk, planner.LowRisk},
		{"migrations/1.sql", planner.LowRisk, planner.HighRisk},
	} {
		same(t, test.paths+" "+string(test.asked), risk.Of(strings.Fields(test.paths), test.asked), test.want)
	}
}

func TestFreezeWindowsFollowTheWallClockOfTheirZone(t *testing.T) {
	const (
		weekend = "{name: weekend, from: friday 16:00, until: Mon, time_zone: Europe/Berlin, allow_hotfixes: true}"
		night   = "{name: night, from: '22:00', until: '06:00', time_zone: America/New_York}"
		holiday = "{name: holiday, from: 2030-12-24 12:00, until: 2031-01-02, time_zone: Asia/Tokyo}"
	)
	for _, test := range []struct{ windows, at, open, changes string }{
		{weekend, "2030-03-29 14:59", "", "2030-03-29 15:00"},
		// The clocks go forward inside this one.
		{weekend, "2030-03-29 15:00", "weekend", "2030-03-31 22:00"},
		{weekend, "2030-03-31 22:00", "", "2030-04-05 14:00"},
		{weekend, "2020-01-04 00:00", "weekend", "2020-01-05 23:00"},
		{night, "2030-07-01 09:59", "night", "2030-07-01 10:00"},
		{night, "2030-07-01 10:00", "", "2030-07-02 02:00"},
		{holiday, "2030-12-24 02:59", "", "2030-12-24 03:00"},
		{holiday, "2030-12-31 00:00", "holiday", "2031-01-01 15:00"},
		{holiday, "2031-01-01 15:00", "", "0001-01-01 00:00"},
		{weekend + "," + night, "2030-07-06 03:00", "night", "2030-07-06 10:00"},
		{weekend + "," + night, "2030-07-06 10:00", "weekend", "2030-07-07 02:00"},
	} {
		const layout = "2006-01-02 15:04"
		at, err := time.Parse(layout, test.at)
		if err != nil {
			t.Fatal(err)
		}
		open, changes := withCheck(t, "freeze_windows: ["+test.windows+"]").FreezeAt(at)
		name := ""
		if open != nil {
			name = open.Name
		}
		same(t, test.windows+" at "+test.at, []string{name, changes.Format(layout)}, []string{test.open, test.changes})
	}
}

func TestBadPlanningSettingsAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"limits: {batch_size: 0}":                                  "limits.batch_size is 0",
		"limits: {depth: many}":                                    `"many" is not a whole number`,
		"retries: {flakes: 1}":                                     `unknown key "flakes"`,
		"retries: {provider: -1}":                                  "retries.provider is -1",
		"batches: {on_failure: bisect}":                            "split, serial, remove-known-bad, manual",
		"risk: {high: ['!docs']}":                                  `the path "!docs" of risk`,
		"evidence_max_age: -1h":                                    "evidence_max_age is",
		"freeze_windows: [{name: w, from: '1:00', until: '2:00'}]": "needs from, until and time_zone",
		"freeze_windows: [{name: w, from: '1:00', until: '2:00', time_zone: Berlin}]":      `"Berlin" is not a time zone`,
		"freeze_windows: [{name: w, from: '1:00', until: '2:00', time_zone: Local}]":       `"Local" is not a time zone`,
		"freeze_windows: [{name: w, from: Fri, until: '2:00', time_zone: UTC}]":            "both have a weekday",
		"freeze_windows: [{name: w, from: 4pm, until: '2:00', time_zone: UTC}]":            `"4pm" is not a time`,
		"freeze_windows: [{name: w, from: 2031-01-01, until: 2030-01-01, time_zone: UTC}]": "must end after it starts",
		"freeze_windows: [{from: '1:00', until: '2:00', time_zone: UTC}]":                  "has no name",
		"post_merge: {checks: [{name: soak, command: make, quarantined: true}]}":           "stops no landing anyway",
	} {
		if _, err := read("checks: [{name: test, command: make}]\n" + file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}
