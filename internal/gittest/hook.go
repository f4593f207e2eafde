package gittest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/internal/hosttest"
)

const (
	gatePollInterval = 5 * time.Millisecond
	gateWaitLimit    = time.Minute
)

// Hook installs a shell script as a hook such as "pre-receive", in place of any earlier one.
func (r *Remote) Hook(name, script string) {
	r.t.Helper()
	dir := filepath.Join(r.Path, "hooks")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		r.t.Fatal(err)
	}
	// Renamed into place, so that a push under way never runs half a script.
	draft := filepath.Join(dir, name+".new")
	if err := hosttest.WriteProgram(draft, "#!/bin/sh\n"+script+"\n"); err != nil {
		r.t.Fatal(err)
	}
	if err := os.Rename(draft, filepath.Join(dir, name)); err != nil {
		r.t.Fatal(err)
	}
}

// RemoveHook uninstalls a hook.
func (r *Remote) RemoveHook(name string) {
	r.t.Helper()
	if err := os.Remove(filepath.Join(r.Path, "hooks", name)); err != nil {
		r.t.Fatal(err)
	}
}

// Refuse installs a pre-receive hook that turns away, with a reason, every push to a ref that starts with prefix.
func (r *Remote) Refuse(prefix, reason string) {
	r.t.Helper()
	r.Hook("pre-receive", fmt.Sprintf("grep -qF ' %s' || exit 0\ncat >&2 <<'END'\n%s\nEND\nexit 1", prefix, reason))
}

// Gate holds one push inside a hook.
type Gate struct {
	t   testing.TB
	dir string
}

// Hold stops the next push that touches ref until the gate is released, and lets all others through.
// In the hook "pre-receive" it stops before the ref moves, and in "post-receive" after.
func (r *Remote) Hold(hook, ref string) *Gate {
	r.t.Helper()
	gate := &Gate{t: r.t, dir: r.t.TempDir()}
	// The test's folder going away ends the wait too, so a forgotten gate leaves no process behind.
	r.Hook(hook, fmt.Sprintf(`cut -d' ' -f3 | grep -qxF '%[1]s' || exit 0
mkdir '%[2]s/reached' 2>/dev/null || exit 0
until [ -e '%[2]s/released' ]; do
	[ -d '%[2]s' ] || exit 1
	sleep 0.02
done`, ref, gate.dir))
	return gate
}

// Reached reports whether a push has reached the gate.
func (g *Gate) Reached() bool {
	_, err := os.Stat(filepath.Join(g.dir, "reached"))
	return err == nil
}

// Wait returns once a push has reached the gate.
func (g *Gate) Wait() {
	g.t.Helper()
	poll := time.NewTicker(gatePollInterval)
	defer poll.Stop()
	for deadline := time.Now().Add(gateWaitLimit); time.Now().Before(deadline); <-poll.C {
		if g.Reached() {
			return
		}
	}
	g.t.Fatalf("no push reached the gate in %s", gateWaitLimit)
}

// Release lets the push go on.
func (g *Gate) Release() {
	g.t.Helper()
	if err := os.WriteFile(filepath.Join(g.dir, "released"), nil, 0o600); err != nil {
		g.t.Fatal(err)
	}
}
