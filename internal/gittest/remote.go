// Package gittest makes real git repositories for tests, isolated from the user's git configuration.
//
//	remote := gittest.NewRemote(t)
//	remote.Branch("feature", "main", gittest.Files{"a.txt": "one\n"})
//	// … land it …
//	got := remote.File("main", "a.txt")
//
// The fixtures write straight into the bare repository, so its hooks see only the pushes of the code under test.
package gittest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Remote is a bare repository that lasts as long as its test.
type Remote struct {
	// Path is absolute, and serves as the repository's URL.
	Path string
	// Target is the default branch.
	Target string

	t       testing.TB
	commits atomic.Int64
}

// NewRemote makes a repository whose branch main has one commit, which adds README.md.
func NewRemote(t testing.TB) *Remote {
	t.Helper()
	return NewRemoteOn(t, "main")
}

// NewRemoteOn is NewRemote with another name for the default branch.
func NewRemoteOn(t testing.TB, target string) *Remote {
	t.Helper()
	r := NewEmptyRemote(t, target)
	r.Commit(target, Files{"README.md": "A repository for a test.\n"}, Message("Initial commit"))
	return r
}

// NewEmptyRemote makes a repository without commits.
func NewEmptyRemote(t testing.TB, target string) *Remote {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	Git(t, dir, "init", "--quiet", "--bare", "--template=", "--initial-branch="+target, "remote.git")
	return &Remote{Path: filepath.Join(dir, "remote.git"), Target: target, t: t}
}

// Spec describes the repository as a queue of the default tenant would.
func (r *Remote) Spec() repo.Remote {
	return repo.Remote{Tenant: "default", URL: r.Path, Target: r.Target}
}

// Git runs git in the repository and returns its output without the last newline. A failure ends the test.
func (r *Remote) Git(args ...string) string {
	r.t.Helper()
	return Git(r.t, r.Path, args...)
}

// GitWithInput is Git with something to read on standard input.
func (r *Remote) GitWithInput(input string, args ...string) string {
	r.t.Helper()
	return strings.TrimSuffix(run(r.t, r.Path, input, args...), "\n")
}

// Git runs git in any folder and returns its output without the last newline. A failure ends the test.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	return strings.TrimSuffix(run(t, dir, "", args...), "\n")
}

// Env is an environment in which git reads no configuration of the user or the system, and can commit.
func Env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=" + DefaultAuthor.Name, "GIT_AUTHOR_EMAIL=" + DefaultAuthor.Email,
		"GIT_COMMITTER_NAME=" + DefaultAuthor.Name, "GIT_COMMITTER_EMAIL=" + DefaultAuthor.Email,
	}
}

func run(t testing.TB, dir, input string, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, Env()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String()
}
