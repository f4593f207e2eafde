package sim

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const twoWorkloads = `{
  "équipe": {"changes": 2000.0, "per_hour": 6, "slots": 4, "ci_minutes": 15, "ci_sigma": 0.25, "bad": 0.05, "flake": 2e-2,
             "clash": 0.01, "requeue_minutes": 0, "horizon_minutes": 600},
  "bare": {"changes": 10, "per_hour": 0.5, "slots": 1, "ci_minutes": 1.5}
}`

func TestWorkloadsAreReadHoweverTheyWereSaved(t *testing.T) {
	want := []Workload{
		{Name: "équipe", Changes: 2000, PerHour: 6, Slots: 4, CIMinutes: 15, CISigma: 0.25, Bad: 0.05, Flake: 0.02, Clash: 0.01, HorizonMinutes: 600},
		{Name: "bare", Changes: 10, PerHour: 0.5, Slots: 1, CIMinutes: 1.5, RequeueMinutes: 30},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoWorkloads)
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"plain": twoWorkloads, "BOM": "\ufeff" + twoWorkloads, "CRLF": strings.ReplaceAll(twoWorkloads, "\n", "\r\n"), "UTF-16": utf16,
	} {
		if got, err := ParseWorkloads([]byte(file)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestABadFileOfWorkloadsIsRefusedWithItsCause(t *testing.T) {
	with := func(settings string) string {
		return `{"a": {"changes": 10, "per_hour": 1, "ci_minutes": 1, ` + settings + `}}`
	}
	for file, want := range map[string]string{
		``:                                  "line 1 of the workloads is not JSON",
		"{\n\"a\": {},\n}":                  "line 3 of the workloads is not JSON",
		`[]`:                                "the file is not a JSON object",
		`{}`:                                "the file has no workloads",
		`{"changes": 10}`:                   `the workload "changes" is not a JSON object`,
		`{" ": {}}`:                         "a workload has no name",
		`{"a": {"slots": 1}}`:               `the workload "a" lacks changes, per_hour`,
		with(`"slots": 1, "slots": 2`):      `the workload "a" has "slots" twice`,
		with(`"slot": 1`):                   `the workload "a" has no setting "slot"`,
		with(`"slots": 1.5`):                "slots is 1.5, and must be a whole number from 1 to 1000",
		with(`"slots": "4"`):                `slots is "4", and must be a whole number`,
		with(`"slots": 1, "bad": 5`):        "bad is 5, and must be a number from 0 to 1",
		with(`"slots": 1, "flake": null`):   "flake is null",
		with(`"slots": 1, "clash": 1e9999`): "clash is 1e9999",
		`{"a": {"changes": 100000, "per_hour": 0.01, "ci_minutes": 1, "slots": 1}}`: "over 50 years",
	} {
		if _, err := ParseWorkloads([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}
