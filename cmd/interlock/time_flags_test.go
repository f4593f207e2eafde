package main

import (
	"testing"
	"time"
)

func TestTimesWithoutAnOffsetAreInTheLocalZone(t *testing.T) {
	zone := time.FixedZone("", 2*60*60)
	for written, want := range map[string]string{
		"2030-01-31":                "2030-01-30T22:00:00Z",
		" 2030-01-31 09:30:15 ":     "2030-01-31T07:30:15Z",
		"2030-01-31T09:30":          "2030-01-31T07:30:00Z",
		"2030-01-31t09:30:15.25z":   "2030-01-31T09:30:15.25Z",
		"2030-01-31T09:30:15-05:00": "2030-01-31T14:30:15Z",
		"2030-01-31 09:30:15 -0500": "2030-01-31T14:30:15Z",
		"01/02/2030":                "",
		"2030-02-30":                "",
		"2030-01-31 09:30:15 EST":   "",
		"0001-01-01T00:00:00Z":      "",
		"":                          "",
	} {
		got := ""
		if at, err := parseTime(written, zone); err == nil {
			got = at.UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", written, got, want)
		}
	}
}

func TestAPastTimeMayBeHowLongAgoItWas(t *testing.T) {
	now := time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC)
	for written, want := range map[string]string{
		"90m": "2030-01-31 07:30:00", "7d": "2030-01-24 09:00:00", "1 D": "2030-01-30 09:00:00", "2030-01-02": "2030-01-02 00:00:00",
		"0d": "", "-2h": "", "7": "", "d": "", "1.5d": "",
	} {
		got := ""
		if at, err := parsePast(written, now); err == nil {
			got = at.Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", written, got, want)
		}
	}
}
