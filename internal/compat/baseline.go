// Package compat holds what programs are written against to its record in baseline/. It is for tests, and
// docs/compatibility.md says what they cover.
package compat

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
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
	if err := hold(path, current, judge, *update); err != nil {
		t.Error(err)
	}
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
		breaks, err := judge(string(recorded), current)
		if err != nil {
			return fmt.Errorf("compare with %s: %w", path, err)
		}
		if len(breaks) > 0 {
			return fmt.Errorf("this would break programs written against %s:\n%s", path, strings.Join(breaks, "\n"))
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
