package privatedb

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
)

const (
	binVariable = "INTERLOCK_POSTGRES_BIN"
	oldestMajor = 14
)

// usualPlaces are where packages put the server's binaries without adding them to PATH.
// scripts/install-dependencies looks in the same places.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // RHEL, Fedora
	"/usr/libexec/postgresql*",                           // Alpine
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
	"/usr/local/pgsql/bin",                               // built from source
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installation is a folder that holds postgres and initdb.
type installation struct {
	dir   string
	major int
}

func (i installation) postgres() string { return filepath.Join(i.dir, "postgres") }

func (i installation) initdb() string { return filepath.Join(i.dir, "initdb") }

func (i installation) String() string { return fmt.Sprintf("Postgres %d in %s", i.major, i.dir) }

// findBinaries picks an installation that can read data of the given major version, or the first usable one for noData.
func findBinaries(ctx context.Context, major int, dataPath string) (installation, error) {
	override := os.Getenv(binVariable)
	var unfit []string
	for _, dir := range candidateFolders(override) {
		found, err := inspect(ctx, dir)
		switch {
		case ctx.Err() != nil:
			return installation{}, fmt.Errorf("look for Postgres: %w", ctx.Err())
		case err != nil && override != "":
			return installation{}, fault.New(fault.FailedPrecondition, "%s is %s, which holds no working Postgres: %v", binVariable, override, err).
				Try("set it to the folder that holds postgres and initdb, or unset it").Because(err)
		case err != nil:
			unfit = append(unfit, fmt.Sprintf("a broken Postgres in %s (%v)", dir, err))
		case found.major == major, major == noData && found.major >= oldestMajor:
			return found, nil
		default:
			unfit = append(unfit, found.String())
		}
	}
	return installation{}, noBinaries(major, dataPath, unfit)
}

func noBinaries(major int, dataPath string, unfit []string) error {
	found := "found none"
	if len(unfit) > 0 {
		found = "found only " + strings.Join(unfit, ", ")
	}
	if major == noData {
		return fault.New(fault.FailedPrecondition, "Interlock needs the server binaries of Postgres %d or later, and %s", oldestMajor, found).
			Try("install them (`apt-get install postgresql`, `dnf install postgresql-server`, `brew install postgresql@17`), "+
				"set %s to the folder that holds initdb, or pass --database-url", binVariable)
	}
	return fault.New(fault.FailedPrecondition, "the data in %s needs Postgres %d, and Interlock %s", dataPath, major, found).
		Try("install Postgres %[1]d (`apt-get install postgresql-%[1]d`, `brew install postgresql@%[1]d`) or set %[2]s to its bin folder; "+
			"then docs/private-postgres.md shows how to move the data to another version", major, binVariable)
}

// candidateFolders lists PATH first, then the usual places from newest to oldest.
func candidateFolders(override string) []string {
	if override != "" {
		return []string{override}
	}
	places := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range usualPlaces {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		slices.Reverse(matches)
		places = append(places, matches...)
	}
	var folders []string
	for _, place := range places {
		program, err := filepath.EvalSymlinks(filepath.Join(place, "postgres"))
		if err == nil && filepath.IsAbs(place) && !slices.Contains(folders, filepath.Dir(program)) {
			folders = append(folders, filepath.Dir(program))
		}
	}
	return folders
}

func inspect(ctx context.Context, dir string) (installation, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return installation{}, err
	}
	found := installation{dir: dir}
	if _, err := exec.LookPath(found.initdb()); err != nil {
		return installation{}, err
	}
	command := exec.CommandContext(ctx, found.postgres(), "--version")
	command.Dir, command.Env = "/", postgresEnvironment()
	banner, err := command.Output()
	if err != nil {
		return installation{}, fmt.Errorf("postgres --version: %w", err)
	}
	match := versionPattern.FindSubmatch(banner)
	if match == nil {
		return installation{}, fmt.Errorf("postgres --version printed %.80q", banner)
	}
	found.major, err = strconv.Atoi(string(match[1]))
	return found, err
}
