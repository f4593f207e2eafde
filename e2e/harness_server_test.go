package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/internal/pgtest"
)

// server is an installation of Interlock: a data folder, a database, a log, and the process that serves them.
type server struct {
	t *testing.T
	// dir holds the data folder and the harness's own files.
	dir string
	// flags and env apply from the next restart. A later flag overrides an earlier one.
	flags, env []string
	// databaseURL is empty for the private Postgres, and eventstoreURL for a log in Postgres.
	databaseURL, eventstoreURL string
	privatePostgres            bool
	// authority is the file by which other machines trust a server that speaks TLS.
	authority string

	// url changes with each restart.
	url, token string
	runs       []*process
	queues     []*queue
}

type option func(*server)

func withFlags(flags ...string) option {
	return func(s *server) { s.flags = append(s.flags, flags...) }
}

func withEnv(variables ...string) option {
	return func(s *server) { s.env = append(s.env, variables...) }
}

func withEventStore(url string) option { return func(s *server) { s.eventstoreURL = url } }

func withPrivatePostgres(s *server) { s.privatePostgres = true }

// withoutPolling leaves the server only the looks at the remote that come before a build or a push.
var withoutPolling = withFlags("--poll-interval", "1h")

// start serves, with two runners, until the test ends. Then it fails the test if any process is left.
func start(t *testing.T, options ...option) *server {
	t.Helper()
	must(t, dependOnSources())
	s := &server{t: t, dir: t.TempDir(), flags: []string{"--runners", "2", "--poll-interval", "200ms"}}
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "INTERLOCK_DATA=" + s.dataPath()}
	for _, apply := range options {
		apply(s)
	}
	if s.privatePostgres {
		s.env = append(s.env, "INTERLOCK_POSTGRES_BIN="+os.Getenv("INTERLOCK_POSTGRES_BIN"))
	} else if s.databaseURL == "" {
		s.databaseURL = pgtest.URL(t)
	}
	t.Cleanup(s.finish)
	s.restart()
	return s
}

func (s *server) dataPath(names ...string) string {
	return filepath.Join(s.dir, "data", filepath.Join(names...))
}

func (s *server) current() *process { return s.runs[len(s.runs)-1] }

func (s *server) isRunning() bool { return len(s.runs) > 0 && s.current().isRunning() }

func (s *server) serveArgs() []string {
	args := []string{"serve", "--listen", "127.0.0.1:0"}
	if s.databaseURL != "" {
		args = append(args, "--database-url", s.databaseURL)
	}
	if s.eventstoreURL != "" {
		args = append(args, "--eventstore-url", s.eventstoreURL)
	}
	return slices.Concat(args, s.flags)
}

// restart stops the server if it is running, starts it on the same data, and returns once it is ready.
func (s *server) restart() {
	s.t.Helper()
	if s.isRunning() {
		s.stop()
	}
	announcement, err := os.Create(filepath.Join(s.dir, "ready.json"))
	must(s.t, err)
	log, err := os.OpenFile(filepath.Join(s.dir, "server.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(s.t, err)
	command := exec.Command(binary, append(s.serveArgs(), "--json", "--log-level", "debug")...)
	command.Env, command.Stdout, command.Stderr = s.env, announcement, log
	s.runs = append(s.runs, launch(s.t, command))
	must(s.t, announcement.Close())
	must(s.t, log.Close())

	var ready struct{ URL string }
	await(s.t, "the server to be ready", func() bool {
		return !s.isRunning() || json.Unmarshal([]byte(readFile(s.t, announcement.Name())), &ready) == nil
	})
	if ready.URL == "" {
		s.t.Fatalf("the server did not start: %s", readFile(s.t, announcement.Name()))
	}
	s.url, s.token = ready.URL, strings.TrimSpace(readFile(s.t, s.dataPath("admin.token")))
}

// kill is kill -9. What the server had started may go on.
func (s *server) kill() *process {
	s.t.Helper()
	s.current().end(syscall.SIGKILL)
	return s.current()
}

// stop is SIGTERM, after which the server must exit with status 0.
func (s *server) stop() *process {
	s.t.Helper()
	if status := s.current().end(syscall.SIGTERM); status != 0 {
		s.t.Errorf("the server exited with status %d on SIGTERM", status)
	}
	return s.current()
}

func (s *server) isReady() bool {
	response, err := web.Get(s.url + "/readyz")
	if err != nil {
		return false
	}
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// serverLog is all that every run has logged.
func (s *server) serverLog() string { return readFile(s.t, filepath.Join(s.dir, "server.log")) }

func (s *server) finish() {
	if s.t.Failed() {
		s.t.Log(s.dump())
	}
	if s.isRunning() {
		s.stop()
	}
	for _, run := range s.runs {
		run.awaitGone()
	}
	omits(s.t, "the server's log", s.serverLog(), "panic: ")
}

func (s *server) dump() string {
	const linesShown = 80
	var dump strings.Builder
	for _, q := range s.queues {
		state, err := q.tryState()
		fmt.Fprintf(&dump, "\nqueue %s (error: %v):\n%s", q.name, err, state)
	}
	lines := strings.Split(s.serverLog(), "\n")
	fmt.Fprintf(&dump, "\nthe end of the server's log:\n%s", strings.Join(lines[max(0, len(lines)-linesShown):], "\n"))
	return dump.String()
}
