package forge_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/internal/binarytest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/server/datadir"
)

// cli returns a way to run the real binary in a folder, with the forge's credential on its input.
func (s *story) cli(dir string) func(status int, line string, says ...string) {
	return func(status int, line string, says ...string) {
		s.t.Helper()
		cmd := exec.Command(must(binarytest.Path())(s.t), strings.Fields(line)...)
		cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"INTERLOCK_URL=" + s.url, "INTERLOCK_TOKEN=" + s.token}, strings.NewReader(s.Options().Secret)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status {
			s.t.Fatalf("%s: got the status %d, want %d:\n%s", line, cmd.ProcessState.ExitCode(), status, output)
		}
		for _, words := range says {
			s.contains(line, string(output), words)
		}
	}
}

// newServedStory is newStory with the server in a process of its own, and no secret yet.
func newServedStory(t *testing.T, stage forgetest.Stage) *story {
	s, data := &story{Scene: forgetest.NewScene(t, stage), t: t, verdict: passing, runs: map[string]forge.RunState{}}, t.TempDir()
	serve := exec.Command(must(binarytest.Path())(t), "serve", "--json", "--data", data, "--listen", "127.0.0.1:0", "--database-url", pgtest.URL(t), "--poll-interval", "250ms")
	serve.Stderr = t.Output()
	announcement := json.NewDecoder(must(serve.StdoutPipe())(t))
	must(0, serve.Start())(t)
	t.Cleanup(func() {
		must(0, serve.Process.Signal(os.Interrupt))(t)
		must(0, serve.Wait())(t)
	})
	var ready struct{ URL string }
	must(0, announcement.Decode(&ready))(t)
	s.url, s.token = ready.URL, must(datadir.Dir(data).ReadAdminToken())(t)
	s.api = must(client.New(s.url, s.token))(t)
	return s
}

// These are the commands of each forge's guide.
func TestTheBinaryLandsAPullRequestOnEachStandIn(t *testing.T) {
	t.Parallel()
	for name, stage := range map[string]func(*testing.T) forgetest.Stage{"GitHub": onGitHub, "GitLab": onGitLab} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir := newServedStory(t, stage(t)), t.TempDir()
			run := s.cli(dir)
			must(0, os.WriteFile(filepath.Join(dir, "policy.yaml"), []byte("pull_requests: {approvals: 1}"), 0o600))(t)
			run(0, "secret set forge")
			run(0, fmt.Sprintf("queue create app --repo %s --credential forge --external-check build=%s --policy policy.yaml", s.Options().URL, s.Traits().Producer), "Set up "+name)
			run(0, "queue doctor app --fix", "only the queue")
			pull := s.Propose("feature")
			run(0, "queue add app "+pull.URL, "needs 1 approval")
			s.Review(reviewer, pull.Number, forge.Approved)
			s.equal("the tested commit", *s.awaitLanding(pull, forge.Merged).TestedCommit, s.Fetch())
			run(0, "queue explain app 1", "landed")
			run(0, "queue policy set app --external-check lint")
			run(0, "queue doctor app", "admin is a token's name here")
		})
	}
}
