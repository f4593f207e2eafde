package privatedb

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock-mq/interlock/internal/hosttest"
)

// installVersion makes a folder whose programs only tell their version.
func installVersion(t *testing.T, version string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, program := range []string{"postgres", "initdb"} {
		must(t, hosttest.WriteProgram(filepath.Join(dir, program), "#!/bin/sh\necho 'postgres (PostgreSQL) "+version+"'\n"))
	}
	return dir
}

func TestChoosesTheVersionThatWroteTheData(t *testing.T) {
	old, first, second := installVersion(t, "12.22"), installVersion(t, "98.1 (Debian 98.1-1)"), installVersion(t, "99beta1")
	t.Setenv(binVariable, "")
	t.Setenv("PATH", old+":"+first+":"+second)
	for _, c := range []struct {
		major int
		want  string
	}{{noData, first}, {99, second}, {12, old}} {
		got, err := findBinaries(t.Context(), c.major, "data")
		if err != nil || got.dir != c.want {
			t.Errorf("for version %d: got %v, %v; want %s", c.major, got, err, c.want)
		}
	}
}

func TestSaysWhatToInstallWhenNoVersionMatches(t *testing.T) {
	dir := t.TempDir()
	must(t, os.MkdirAll(dataFile(dir, ""), 0o700))
	must(t, os.WriteFile(dataFile(dir, "PG_VERSION"), []byte("97\n"), 0o600))
	override := installVersion(t, "98.1")
	t.Setenv(binVariable, override)
	wantRefusal(t, dir, "needs Postgres 97", "Postgres 98 in "+override, "postgresql-97", binVariable)
}

func TestRefusesAnUnusableOverride(t *testing.T) {
	t.Setenv(binVariable, t.TempDir())
	wantRefusal(t, t.TempDir(), binVariable, "initdb")

	t.Setenv(binVariable, installVersion(t, "12.22"))
	wantRefusal(t, t.TempDir(), "Postgres 14 or later", "found only Postgres 12")
}
