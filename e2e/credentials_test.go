package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// serveOverHTTP admits one password, and repeats any other in its refusal, as a careless forge might.
func serveOverHTTP(t *testing.T, remote *gittest.Remote, password *atomic.Value) (url string) {
	git, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: append(gittest.Env(), "GIT_PROJECT_ROOT="+remote.Path, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=queue"), Root: "/app.git",
	}
	forge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A conversation that was let in may end, or the password could change in the middle, where git shows no message.
		if _, given, _ := r.BasicAuth(); given == password.Load() || given != "" && r.Method == http.MethodPost {
			backend.ServeHTTP(w, r)
		} else if given != "" {
			http.Error(w, "the password "+given+" has expired", http.StatusForbidden)
		} else {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(forge.Close)
	return forge.URL + "/app.git"
}

// recordingGit returns a PATH on which git first adds its arguments to a file. Git's own helpers are traced there too.
func recordingGit(t *testing.T) (path, record string) {
	git, err := exec.LookPath("git")
	must(t, err)
	dir := t.TempDir()
	record = filepath.Join(dir, "arguments")
	script := fmt.Sprintf("#!/bin/sh\necho \"$*\" >>'%[1]s'\nGIT_TRACE='%[1]s' exec '%[2]s' \"$@\"\n", record, git)
	// A test that forks while the file is open for writing would make it unfit to run.
	must(t, exec.Command("sh", "-c", `printf %s "$1" >"$2" && chmod +x "$2"`, "sh", script, filepath.Join(dir, "git")).Run())
	return dir + string(os.PathListSeparator) + os.Getenv("PATH"), record
}

func TestACredentialSignsInByNameAndItsValueAppearsNowhere(t *testing.T) {
	t.Parallel()
	const first, second = "first-password-3f9a", "second-password-71c2"
	var password atomic.Value
	password.Store(first)
	path, arguments := recordingGit(t)
	s, remote := start(t, withEnv("PATH="+path)), gittest.NewRemote(t)
	url := serveOverHTTP(t, remote, &password)
	setSecret := func(value string) answer {
		return s.run(call{args: []string{"secret", "set", "forge"}, stdin: value + "\n"}).exits(0)
	}
	answers := []answer{setSecret(first)}
	q := s.newQueueOn(remote, "env; git config --list", "--repo", url, "--credential", "forge", "--external-check", "ci")
	q.propose("feature")
	tested := q.awaitCandidate("feature")

	password.Store(second)
	mentions(t, "the notices", strings.Join(q.awaitHealth("UNHEALTHY").Notices, "\n"), "has expired")
	answers = append(answers, q.do("show"), q.try("doctor").exits(1), q.try("add", "feature").exits(1), setSecret(second))
	oldKey := readFile(t, s.dataPath("secret.key"))
	answers = append(answers, s.cli("secret", "rotate-key"))
	s.kill()
	s.restart()
	q.report(tested, "ci", "pass")
	q.wantLanded("feature")

	answers = append(answers, q.do("explain", "feature"), s.cli("secret", "list"), s.cli("queue", "candidate", "show", tested.ID, "--output"))
	answers = append(answers, s.cli("events"), s.cli("audit", "export"), s.cli("token", "list"), s.cli("whoami"), s.cli("queue", "policy", "show", q.name))
	seen := map[string]string{"the server's log": s.serverLog(), "a process's arguments": readFile(t, arguments)}
	mentions(t, "the arguments", seen["a process's arguments"], "push", "git-remote-http")
	newKey := readFile(t, s.dataPath("secret.key"))
	omits(t, "the key file", newKey, strings.TrimSpace(oldKey))
	for _, a := range answers {
		seen["an answer"] += a.stdout + a.stderr
	}
	for _, event := range s.events() {
		seen["an event"] += string(event.Data) + string(event.Metadata)
	}
	mentions(t, "the events", seen["an event"], `"forge"`, "has expired")
	for place, text := range seen {
		omits(t, place, text, first, second, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+first)), s.token, strings.TrimSpace(oldKey), strings.TrimSpace(newKey))
	}
}
