package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/internal/hosttest"
)

// gate holds up the first shell that reaches it, in a check or in git, and lets later ones through.
type gate struct {
	t   *testing.T
	dir string
}

func newGate(t *testing.T) gate {
	t.Helper()
	g := gate{t: t, dir: t.TempDir()}
	must(t, syscall.Mkfifo(filepath.Join(g.dir, "occupied"), 0o600))
	// A test that fails halfway must leave nobody waiting.
	t.Cleanup(g.open)
	return g
}

// hold is shell code that waits at the gate, and then runs afterwards. It waits in a child, so that killing the
// shell alone leaves the gate occupied.
func (g gate) hold(afterwards string) string {
	return fmt.Sprintf(`if mkdir '%[1]s/reached' 2>/dev/null; then `+
		`(while [ -d '%[1]s' ] && [ ! -e '%[1]s/open' ]; do sleep 0.05; done) 8<>'%[1]s/occupied' & wait; %[2]s; fi`, g.dir, afterwards)
}

func (g gate) open() { writeFile(g.t, filepath.Join(g.dir, "open"), "") }

// isOccupied relies on an empty pipe reading as ended only when no process has it open for writing.
func (g gate) isOccupied() bool {
	pipe, err := syscall.Open(filepath.Join(g.dir, "occupied"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	must(g.t, err)
	_, err = syscall.Read(pipe, make([]byte, 1))
	must(g.t, syscall.Close(pipe))
	return errors.Is(err, syscall.EAGAIN)
}

func (g gate) awaitArrival() {
	g.t.Helper()
	await(g.t, "a process to reach the gate", g.isOccupied)
}

func (g gate) awaitEmpty() {
	g.t.Helper()
	await(g.t, "the processes at the gate to end", func() bool { return !g.isOccupied() })
}

// withGitWrapper puts a git first on the server's PATH that runs what interceptGit gives it, and then the real one.
func withGitWrapper(s *server) {
	git, err := exec.LookPath("git")
	must(s.t, err)
	bin := filepath.Join(s.dir, "bin")
	must(s.t, os.Mkdir(bin, 0o700))
	s.interceptGit("", ":")
	must(s.t, hosttest.WriteProgram(filepath.Join(bin, "git"), fmt.Sprintf("#!/bin/sh\ngit='%s'\n. '%s/intercept.sh'\nexec \"$git\" \"$@\"\n", git, s.dir)))
	s.env = append(s.env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// landingPush matches the arguments of a push to the branch main.
const landingPush = "push*--force-with-lease=refs/heads/main:*"

// interceptGit runs shell code before each git whose arguments match a pattern. In it, $git is the real one.
func (s *server) interceptGit(pattern, script string) {
	s.t.Helper()
	path := filepath.Join(s.dir, "intercept.sh")
	writeFile(s.t, path+".new", fmt.Sprintf("case \"$*\" in ''%s)\n%s\nesac\n", pattern, script))
	must(s.t, os.Rename(path+".new", path))
}
