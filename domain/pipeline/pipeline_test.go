package pipeline_test

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/work"
)

func parse(t *testing.T, file string) pipeline.Definition {
	t.Helper()
	d, err := pipeline.Parse([]byte(file), repository.Triggers())
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return d
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func read(files ...string) []pipeline.Reading {
	var given []repo.File
	for i := 0; i < len(files); i += 2 {
		given = append(given, repo.File{Path: files[i], ID: "blob", Size: len(files[i+1]), Content: []byte(files[i+1])})
	}
	return pipeline.ReadAll(given, repository.Triggers())
}

func TestOnlyAFileThatNamesNoSourceRunsOnEveryCommit(t *testing.T) {
	for source, want := range map[string]bool{
		"": true, "on: commit\n": true, "on: [tag]\n": false, "dispatch: true\n": false, "schedule: {cron: '@daily', time_zone: UTC}\n": false,
	} {
		equal(t, source, parse(t, source+"commands: make").Listens("commit.created"), want)
	}
}

func TestAFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	const file = "on: tag.created\ntags: v*\ncommands:\n  - |\n    make\n    echo é\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	equal(t, "the encoder's error", err, nil)
	for _, saved := range []string{wide, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), "# Releases.\n" + strings.Replace(file, "v*", "[refs/tags/v*]", 1)} {
		equal(t, saved, parse(t, saved).Digest(), parse(t, file).Digest())
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for file, want := range map[string]string{
		"":                                     "has no commands",
		"command: make":                        `line 1 of the pipeline: unknown key "command" (try: did you mean commands?)`,
		"commands: a\non: comit.created":       "line 2 of the pipeline: on: no event that can start a pipeline is named \"comit.created\" (try: did you mean commit.created?)",
		"commands: a\non: run.requested":       "no event that can start",
		"commands: a\non: tag, branch":         "an entry of its own",
		"commands: a\non: []":                  "nothing else starts",
		"commands: ! grep x y":                 "must be quoted",
		"commands: a\nbranches: [*]":           "line 2 of the pipeline is not valid YAML",
		"commands: a\nbranches: '!main'":       "cannot exclude",
		"commands: a\nbranches: '[a'":          "is not a pattern",
		"commands: a\ntags: v*":                "on names no event of a tag",
		"commands: a\non: item\nbranches: a":   "on names no event of a commit",
		"commands: a\ntimeout: 30":             "not a duration",
		"commands: a\ntimeout: 25h":            "at most 24h",
		"commands: a\nlabels: [a b]":           "cannot be a label",
		"commands: a\ninputs: [x]":             "cannot be dispatched",
		"commands: \"a\\0\"":                   "control character",
		"commands: a\nschedule: 0 3 * * *":     "expected one schedule",
		"commands: a\nschedule: {cron: '0 3'}": "needs cron and time_zone",

		"commands: a\nschedule: {cron: '0 3', time_zone: UTC}":                         "not five fields",
		"commands: a\nschedule: {cron: '@every 1s', time_zone: UTC}":                   "not five fields",
		"commands: a\nschedule: {cron: '0 0 30 2 *', time_zone: UTC}":                  "never comes",
		"commands: a\nschedule: {cron: '0 3 * * *', time_zone: Berlin}":                "not a time zone",
		"commands: a\ndispatch: true\ninputs: [dry-run]":                               "cannot be the name of an input",
		"commands: a\ndispatch: true\ninputs: [a, A]":                                  "two inputs",
		"commands: a\ndispatch: true\ninputs: [{name: a, choices: [x], default: y}]":   `cannot be "y"`,
		"commands: [&a " + strings.Repeat("x", 9000) + ", *a]":                         "the limit is 16384",
		"commands: a\n" + strings.Repeat("# A comment.\n", pipeline.MaxFileBytes/13+1): "the limit is 16384",
	} {
		if got := read(".interlock/p.yml", file)[0].Problem; !strings.Contains(got, want) {
			t.Errorf("%.80q: got %q, want %q", file, got, want)
		}
	}
}

func TestEachFileIsReadByItself(t *testing.T) {
	files := []string{".interlock/a.yaml", "commands: a", ".interlock/a.yml", "commands: b", ".interlock/a b.yml", "commands: c", ".interlock/c.yml", "{"}
	for n := range pipeline.MaxFiles - 3 {
		files = append(files, fmt.Sprintf(".interlock/more/p%d.yml", n), "commands: d")
	}
	var broken []int
	for i, reading := range read(files...) {
		if reading.Problem != "" {
			broken = append(broken, i)
		}
	}
	equal(t, "the broken files", broken, []int{1, 2, 3, pipeline.MaxFiles})
}

func TestCommandsRunInOrderUntilOneFails(t *testing.T) {
	d := pipeline.Definition{Commands: []string{"echo \"it's\" # a comment", "false || echo two\nexit 0", "exit 3", "echo never"}}
	printed, err := exec.Command("sh", "-c", d.Script()).Output()
	equal(t, "the outcome", fmt.Sprint(string(printed), err), "it's\ntwo\nexit status 3")
}

func TestInputsAreCheckedAndFilledIn(t *testing.T) {
	d := parse(t, "commands: a\ndispatch: true\ninputs: [{name: version, required: true}, {name: to, choices: [test, live], default: test}]")
	fill := func(pairs ...string) string {
		var given []work.Value
		for i := 0; i < len(pairs); i += 2 {
			given = append(given, work.Value{Name: pairs[i], Value: pairs[i+1]})
		}
		return fmt.Sprint(d.Fill(given))
	}
	equal(t, "defaults", fill("VERSION", "1"), "[{version 1} {to test}] <nil>")
	equal(t, "none", fill(), "[] the input version is required")
	equal(t, "another choice", fill("version", "1", "to", "moon"), `[] the input to cannot be "moon"`)
	equal(t, "an unknown one", fill("release", "1"), `[] the pipeline has no input named "release"`)
	equal(t, "twice", fill("to", "test", "to", "live"), "[] the input to is given twice")
	equal(t, "a NUL", fill("version", "\x00"), "[] the input version holds a control character or is not UTF-8")
}

func TestASchedulesTimesFollowItsZone(t *testing.T) {
	for _, c := range []struct{ what, cron, after, want string }{
		{"summer and winter", "0 12 * * *", "2030-10-26T00:00:00Z", "10-26 10:00, 10-27 11:00, 10-28 11:00"},
		{"a time that comes twice", "30 2 * * *", "2030-10-26T00:00:00Z", "10-26 00:30, 10-27 00:30, 10-28 01:30"},
		{"a time that is skipped", "30 2 * * *", "2030-03-30T00:00:00Z", "03-30 01:30, 03-31 01:30, 04-01 00:30"},
		{"every hour", "0 * * * *", "2030-10-26T23:30:00Z", "10-27 00:00, 10-27 01:00, 10-27 02:00"},
		{"either kind of day", "0 1 2 * sun", "2030-01-01T00:00:00Z", "01-02 00:00, 01-06 00:00, 01-13 00:00"},
		{"Sunday as 7", "0 1 * * 7", "2030-01-01T00:00:00Z", "01-06 00:00, 01-13 00:00, 01-20 00:00"},
	} {
		at, err := time.Parse(time.RFC3339, c.after)
		equal(t, c.after, err, nil)
		var times []string
		for range 3 {
			at = pipeline.Schedule{Cron: c.cron, TimeZone: "Europe/Berlin"}.Next(at)
			times = append(times, at.Format("01-02 15:04"))
		}
		equal(t, c.what, strings.Join(times, ", "), c.want)
	}
}
