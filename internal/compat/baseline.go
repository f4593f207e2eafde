// Package compat holds what programs are written against to its record in baseline/. It is for tests, and
// docs/compatibility.md says what they cover.
package compat

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
)

var update = flag.Bool("update-baseline", false, "record the changes that break nothing")

// A Judge says what would break in going from one record of an interface to another.
type Judge func(recorded, current string) (breaks []string, err error)

// Check fails the test unless current is what the file at path records. With -update-baseline it records current
// instead, if that breaks nothing.
func Check(t *testing.T, path, current string, judge Judge) {
	t.Helper()
	err := holdToRelease(".", path, current, judge)
	if err == nil {
		err = hold(path, current, judge, *update)
	}
	if err != nil {
		t.Error(err)
	}
}

// holdToRelease judges against the record as the latest release had it, so that deleting the file hides nothing.
// The path is relative to dir.
func holdToRelease(dir, path, current string, judge Judge) error {
	tag, err := exec.Command("git", "-C", dir, "describe", "--tags", "--abbrev=0", "--match", "v[0-9]*").Output()
	if err != nil {
		return nil //nolint:nilerr // There has been no release, or this is no clone.
	}
	release := strings.TrimSpace(string(tag))
	recorded, err := exec.Command("git", "-C", dir, "show", release+":./"+path).Output()
	if err != nil {
		return nil //nolint:nilerr // The record is newer than the release.
	}
	return refuseBreaks(path+" of "+release, string(recorded), current, judge)
}

func refuseBreaks(record, recorded, current string, judge Judge) error {
	breaks, err := judge(recorded, current)
	if err != nil {
		return fmt.Errorf("compare with %s: %w", record, err)
	}
	if len(breaks) > 0 {
		return fmt.Errorf("this would break what relies on %s:\n%s", record, strings.Join(breaks, "\n"))
	}
	return nil
}

func hold(path, current string, judge Judge, mayRecord bool) error {
	recorded, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case string(recorded) == current:
		return nil
	default:
		if err := refuseBreaks(path, string(recorded), current, judge); err != nil {
			return err
		}
	}
	if !mayRecord {
		return fmt.Errorf("%s is out of date: run `make baseline`, and review the names, since they can never change", path)
	}
	return os.WriteFile(path, []byte(current), 0o644)
}

// ExpectVerdict tests a judge on a change: one of the breaks must mention want, or with an empty want there must be none.
func ExpectVerdict(t *testing.T, judge Judge, before, after, want string) {
	t.Helper()
	breaks, err := judge(before, after)
	switch found := strings.Join(breaks, "\n"); {
	case err != nil:
		t.Error(err)
	case before == after:
		t.Error("the change does not show in the record")
	case !strings.Contains(found, want), want == "" && found != "":
		t.Errorf("got the breaks %q, want %q", breaks, want)
	}
}
