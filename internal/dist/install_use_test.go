//go:build install

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// server is an installed `interlock serve`, on its default data folder and private Postgres.
type server struct {
	user
	process *exec.Cmd
	URL     string `json:"url"`
	DataDir string `json:"dataDir"`
}

// serve returns once the server is ready, and serves the files that its binary embeds.
func (u user) serve() *server {
	u.t.Helper()
	s := &server{user: u, process: u.command(filepath.Join(u.home, "bin", "interlock"), "serve", "--json", "--listen", "127.0.0.1:0", "--runners", "1")}
	s.process.Stderr, s.process.WaitDelay = u.t.Output(), time.Minute
	s.process.Cancel = func() error { return s.process.Process.Signal(syscall.SIGTERM) }
	welcome, err := s.process.StdoutPipe()
	must(u.t, err)
	must(u.t, s.process.Start())
	u.t.Cleanup(func() { _ = s.process.Wait() }) // For a test that failed before stop.
	must(u.t, json.NewDecoder(welcome).Decode(s))

	for path, want := range map[string]string{"/readyz": "", "/": "<html", "/explorer": "<html", "/dashboard/vendor/preact.js": "export"} {
		response, err := http.Get(s.URL + path)
		must(u.t, err)
		body, err := io.ReadAll(response.Body)
		must(u.t, err)
		must(u.t, response.Body.Close())
		if response.StatusCode != http.StatusOK || !strings.Contains(string(body), want) {
			u.t.Errorf("GET %s: %s: %.200s", path, response.Status, body)
		}
	}
	return s
}

// stop signals the server alone, as the systemd unit does, and expects it to shut its Postgres down.
func (s *server) stop() {
	s.t.Helper()
	pidFile := filepath.Join(s.DataDir, "postgres", "cluster", "data", "postmaster.pid")
	_, err := os.Stat(pidFile)
	must(s.t, err)
	must(s.t, s.process.Process.Signal(syscall.SIGTERM))
	must(s.t, s.process.Wait())
	if _, err := os.Stat(pidFile); err == nil {
		s.t.Error("Postgres was not shut down")
	}
}

// checkVersion looks at what the command prints, and at what the running server shows to other replicas.
func (u user) checkVersion(want string) {
	u.t.Helper()
	if got := u.sh("interlock version"); got != "interlock "+want {
		u.t.Errorf("got %q, want the version %s", got, want)
	}
	var replicas []struct{ Version string }
	must(u.t, json.Unmarshal([]byte(u.sh("interlock replica list --json")), &replicas))
	if len(replicas) != 1 || replicas[0].Version != want {
		u.t.Errorf("the replicas are %+v, want one of %s", replicas, want)
	}
}

func (u user) landAChange() {
	u.t.Helper()
	u.sh(`
		git init --quiet --initial-branch main app
		cd app
		git commit --quiet --allow-empty --message 'Begin'
		git switch --quiet --create greet
		echo hello >greeting
		git add greeting
		git commit --quiet --message 'Greet'
		git clone --quiet --bare . ../app.git
		cd ..
		interlock queue create app --repo app.git --target main --check 'test=grep hello greeting && echo $INTERLOCK_COMMIT $(id -u) >"$HOME/tested"'
		interlock queue add app greet --wait --timeout 2m`)
	if got := u.sh("git -C app.git show main:greeting"); got != "hello" {
		u.t.Errorf("the target's greeting is %q", got)
	}
	if got, want := u.sh("cat tested"), u.sh("echo $(git -C app.git rev-parse main) $(id -u)"); got != want {
		u.t.Errorf("the check's commit and user were %s, want %s", got, want)
	}
}
