package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/server/datadir"
)

// A walk is what a reader would do with one server.
type walk struct {
	steps   []step
	queries []string
	files   []example
}

func (w *walk) add(t *testing.T, page manualPage) {
	for _, example := range page.examples {
		switch {
		case example.language == "console":
			steps, err := readTranscript(example.code)
			must(t, err)
			w.steps = append(w.steps, steps...)
		case example.language == "graphql" && !strings.HasPrefix(example.code, "subscription"):
			w.queries = append(w.queries, example.code)
		case example.file != "":
			w.files = append(w.files, example)
		}
	}
}

func (w *walk) uses(words string) bool {
	return slices.ContainsFunc(w.steps, func(s step) bool { return strings.Contains(s.command, words) })
}

// sampleBranches are those that pages take for granted. The check fails on the one named broken.
var sampleBranches = []string{"my-branch", "fix-login", "add-search", "broken", "feature/search"}

// TestManualExamplesRun follows each page from top to bottom as a reader would, in a shell. To save time,
// the pages that bring no queue, branch or file of their own share a server.
func TestManualExamplesRun(t *testing.T) {
	pages, others := readManual(t), &walk{}
	walks := map[string]*walk{"others": others}
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		own := &walk{}
		own.add(t, pages[name])
		if own.uses("queue create") || slices.ContainsFunc(sampleBranches, own.uses) || slices.ContainsFunc(own.files, func(e example) bool { return own.uses(e.file) || e.isPipeline() }) {
			walks[name] = own
		} else {
			others.add(t, pages[name])
		}
	}
	for name, w := range walks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, steps := newSession(t, w), slices.Clone(w.steps)
			if len(steps) == 0 || !startsServer.MatchString(steps[0].command) {
				steps = slices.Insert(steps, 0, step{command: "interlock serve --runners 2\n"})
			}
			if !w.uses("queue create") {
				steps = slices.Insert(steps, 1, step{command: "interlock queue create app --repo ~/src/app.git --target main --check 'test=make test'\n"})
			}
			s.serve(steps[0])
			s.follow(steps[1:])
			for _, query := range w.queries {
				s.ask(query)
			}
		})
	}
}

func TestManualExamplesRunAsAJobOfOutsideCI(t *testing.T) {
	t.Parallel()
	examples := readPage(t, "docs/checks.md").examples
	job := examples[slices.IndexFunc(examples, func(e example) bool { return strings.Contains(e.code, "./ci/build") })].code
	steps := []step{
		{command: "interlock queue create app --repo ~/src/app.git --target main --external-check build\n"},
		{command: "interlock queue add app my-branch\n"},
		{command: "until BRANCH=$(git -C ~/src/app for-each-ref --format='%(refname:short)' refs/heads/interlock/app | grep .); do :; done\n"},
		{command: "COMMIT=$(git -C ~/src/app rev-parse $BRANCH) JOB_URL=https://ci.example.com/1\n"},
		{command: "mkdir ci && echo 'test $2 = $(git -C ~/src/app rev-parse main)' > ci/build && chmod +x ci/build\n"},
		{command: job},
		{command: "interlock queue wait app && interlock queue explain app my-branch\n", shown: []string{"my-branch landed on main as …"}},
	}
	s := newSession(t, &walk{steps: steps})
	s.serve(step{command: "interlock serve\n"})
	s.follow(steps)
}

var startsServer = regexp.MustCompile(`^(make run|interlock serve)\b`)

// usualAddress is what pages call the server, whose real port is any that is free.
const usualAddress = "127.0.0.1:7420"

// A session is a reader's machine. Its home folder is also a clone of this project, with the binary built.
type session struct {
	t             *testing.T
	home, address string
	remote        *gittest.Remote
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSession sets up what pages take for granted: a repository at ~/src/app with a few branches, and the files that the page shows.
func newSession(t *testing.T, w *walk) *session {
	s := &session{t: t, home: t.TempDir(), remote: gittest.NewRemote(t)}
	for _, folder := range []string{"bin", "src", "tmp", "steps", ".interlock"} {
		must(t, os.Mkdir(s.path(folder), 0o700))
	}
	files := gittest.Files{"Makefile": "test test-all lint build deploy soak:\n\t@test ! -e broken\n"}
	for _, example := range w.files {
		if example.isPipeline() {
			files[example.file] = example.code
		}
		// Of several examples of one file, the first is the whole one.
		if _, err := os.Stat(s.path(example.file)); err != nil && (example.isPipeline() || filepath.Dir(example.file) == ".") {
			must(t, os.WriteFile(s.path(example.file), []byte(example.code), 0o600))
		}
	}
	s.remote.Commit("main", files)
	for _, branch := range sampleBranches {
		if w.uses(branch) {
			s.remote.Branch(branch, "main", gittest.Files{branch: "A change.\n"})
		}
	}
	self, err := os.Executable()
	must(t, err)
	project, err := filepath.Abs(projectRoot)
	must(t, err)
	for link, target := range map[string]string{
		"bin/interlock": self, "Makefile": project + "/Makefile", "scripts": project + "/scripts", "src/app": s.remote.Path, "src/app.git": s.remote.Path,
	} {
		must(t, os.Symlink(target, s.path(link)))
	}
	return s
}

func (s *session) path(name string) string { return filepath.Join(s.home, name) }

// shell runs a script in a process group, all of which is stopped when ctx ends.
func (s *session) shell(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Dir = s.home
	cmd.Env = append(gittest.Env(), "HOME="+s.home, "TZ=UTC", "PATH="+s.path("bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

// serve leaves the step running, as in a terminal of its own, once it has said what to do next.
func (s *session) serve(st step) {
	database := pgtest.URL(s.t)
	ctx, stop := context.WithTimeout(context.Background(), patience)
	// make is told that the binary has been built.
	cmd := s.shell(ctx, strings.Replace(st.command, "make ", "make --old-file=build ", 1))
	cmd.Env = append(cmd.Env, "INTERLOCK_LISTEN=127.0.0.1:0", "INTERLOCK_DATABASE_URL="+database, "INTERLOCK_LOG_LEVEL=warn")
	cmd.Stderr = s.t.Output()
	stdout, err := cmd.StdoutPipe()
	must(s.t, cmp.Or(err, cmd.Start()))
	s.t.Cleanup(func() {
		stop()
		_ = cmd.Wait() // It ends by a signal.
	})
	welcome := ""
	for lines := bufio.NewScanner(stdout); !strings.Contains(welcome, "queue create") && lines.Scan(); {
		welcome += lines.Text() + "\n"
	}
	url, err := s.dataFolder().ReadURL()
	must(s.t, err)
	s.address = strings.TrimPrefix(url, "http://")
	s.compare(st, welcome)
}

func (s *session) dataFolder() datadir.Dir { return datadir.Dir(s.path(".local/share/interlock")) }

// follow runs the steps in one shell, so that variables and the working folder carry over.
func (s *session) follow(steps []step) {
	// The manual's dates are after all that an example does, and must stay so.
	local := strings.NewReplacer(usualAddress, s.address, "/tmp/", s.path("tmp")+"/", "--at 2030-", "--at 2230-")
	var script strings.Builder
	for i, st := range steps {
		fmt.Fprintf(&script, "{\n%s} >~/steps/%d 2>&1\ntest $? = %s || { echo %d; exit; }\n", local.Replace(st.command), i, st.status(), i)
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	failed, err := s.shell(ctx, script.String()).CombinedOutput()
	if err != nil {
		s.t.Errorf("the shell failed: %v: %s", err, failed)
	}
	for i, st := range steps {
		output, err := os.ReadFile(s.path(fmt.Sprint("steps/", i)))
		must(s.t, err)
		if string(failed) == fmt.Sprintln(i) {
			s.t.Fatalf("the exit status is not %s:\n$ %s%s", st.status(), st.command, output)
		}
		s.compare(st, string(output))
	}
}

func (s *session) compare(st step, output string) {
	output = strings.NewReplacer(s.address, usualAddress, s.path("tmp"), "/tmp", s.home, "/home/you").Replace(output)
	if missing := st.missingFrom(output); missing != "" {
		s.t.Errorf("the page shows %q, which was not printed:\n$ %s%s", missing, st.command, output)
	}
}

// ask sends an operation, whose variable $commit is the target's head.
func (s *session) ask(query string) {
	token, err := s.dataFolder().ReadAdminToken()
	must(s.t, err)
	body, err := json.Marshal(map[string]any{"query": query, "variables": map[string]string{"commit": string(s.remote.Head())}})
	must(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, "http://"+s.address+"/graphql", bytes.NewReader(body))
	must(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close() //nolint:errcheck // It is only read.
	answer, err := io.ReadAll(response.Body)
	must(s.t, err)
	if !bytes.HasPrefix(answer, []byte(`{"data":{`)) || bytes.Contains(answer, []byte(`"errors"`)) {
		s.t.Errorf("%s is answered with %s", query, answer)
	}
}
