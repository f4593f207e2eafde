package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// newQueueWithPipelines starts from a target that already has them, by name, and returns once the server knows.
func (s *server) newQueueWithPipelines(remote *gittest.Remote, pipelines map[string]string) *queue {
	files := gittest.Files{"pipelines.txt": "see .interlock"}
	for name, content := range pipelines {
		files[".interlock/"+name+".yml"] = content
	}
	remote.Commit("main", files)
	q := s.newQueueOn(remote, "true")
	s.awaitHappening("repository.surveyed")
	return q
}

// runs are oldest first.
func (q *queue) runs(args ...string) []client.PipelineRun {
	runs := decode[[]client.PipelineRun](q.server.cli(append([]string{"run", "list", q.name}, args...)...))
	slices.Reverse(runs)
	return runs
}

// awaitPipeline waits for a pipeline's latest run to be in a state.
func (q *queue) awaitPipeline(pipeline string, state client.RunState) (run client.PipelineRun) {
	q.t.Helper()
	await(q.t, fmt.Sprint("a run of ", pipeline, " to be ", state), func() bool {
		if runs := q.runs(pipeline); len(runs) > 0 {
			run = runs[len(runs)-1]
		}
		return run.State == state
	})
	return run
}

func (q *queue) printedBy(run client.PipelineRun) string {
	return decode[client.CheckOutput](q.server.cli("run", "output", q.name, fmt.Sprint(run.Number))).Text
}

func (q *queue) awaitNote(commit repo.CommitID, words string) {
	q.t.Helper()
	await(q.t, "the note to say "+words, func() bool {
		return strings.Contains(q.remote.Git("log", "--no-walk", "--notes=interlock", "--format=%N", string(commit)), words)
	})
}

func TestALandingStartsThePipelinesThatItBrings(t *testing.T) {
	t.Parallel()
	s := start(t, withoutPolling)
	q := s.newQueueWithPipelines(gittest.NewRemote(t), nil)
	witness := filepath.Join(s.dir, "witness")
	const change = "x$(false)`false`;'"
	q.remote.Branch(change, "main", gittest.Files{
		".interlock/deploy.yml":      fmt.Sprintf("commands:\n- echo ran >> '%s'\n- echo $INTERLOCK_REF $INTERLOCK_COMMIT; head -1 $INTERLOCK_PATHS_FILE\n- exit 3\n- echo never", witness),
		".interlock/more/notify.yml": "on: item.completed\ncommands: cat $INTERLOCK_EVENT_FILE",
		".interlock/broken.yaml":     "comands: make",
		".interlock/helper.sh":       "not a pipeline",
	})

	q.do("add", change, "--wait")

	head := q.remote.Head()
	deploy, notify := q.awaitPipeline("deploy", "FAILED"), q.awaitPipeline("notify", "PASSED")
	equal(t, "the output", q.printedBy(deploy), fmt.Sprintf("refs/heads/main %s\n.interlock/broken.yaml\n", head))
	var given client.Event
	must(t, json.Unmarshal([]byte(q.printedBy(notify)), &given))
	logged := decode[[]client.Event](s.cli("events", "--on", "item.completed"))[0]
	equal(t, "the event that it was given", []string{given.ID, given.Position, *given.Queue}, []string{logged.ID, logged.Position, q.name})
	mentions(t, "its payload", string(given.Payload), change)
	q.awaitNote(head, q.name+"/deploy: FAILED run")
	q.awaitNote(head, q.name+"/notify: PASSED run")
	q.awaitNote(head, `BROKEN .interlock/broken.yaml: line 1 of the pipeline: unknown key "comands"`)

	before := q.runs()
	s.dropAndReplay()
	s.restart()
	equal(t, "the pipelines", len(decode[[]client.Pipeline](s.cli("pipeline", "list", q.name))), 3)
	equal(t, "the runs after a replay and a restart", q.runs(), before)
	equal(t, "how often the command ran", readFile(t, witness), "ran\n")
}

func TestAnAdminDispatchesWithInputsThatStayText(t *testing.T) {
	t.Parallel()
	s, g := start(t, withoutPolling), newGate(t)
	q := s.newQueueWithPipelines(gittest.NewRemote(t), map[string]string{"slow": fmt.Sprintf("dispatch: true\ncommands: [echo begun, %q]", g.hold("true"))})
	q.remote.Commit("main", gittest.Files{".interlock/say.yml": `{dispatch: true, inputs: [{name: words, required: true}], commands: 'printf %s "$INTERLOCK_ACTOR: $INTERLOCK_INPUT_WORDS"'}`})
	const words = `"; echo $(id) 'x`
	dispatch, operator := []string{"pipeline", "dispatch", q.name, "say", "--wait", "--input", "words=" + words}, s.newToken("operator", "operator")

	equal(t, "the output", decode[struct{ Output client.CheckOutput }](s.cli(dispatch...)).Output.Text, "admin: "+words)
	s.run(call{args: dispatch, token: operator}).refused("PERMISSION_DENIED")
	s.run(call{args: dispatch[:4]}).refused("INVALID_ARGUMENT", "words is required")

	s.cli("pipeline", "dispatch", q.name, "slow")
	g.awaitArrival()
	running := q.awaitPipeline("slow", "RUNNING")
	await(t, "its output while it runs", func() bool { return q.printedBy(running) == "begun\n" })
	s.run(call{args: []string{"run", "cancel", q.name, fmt.Sprint(running.Number)}, token: operator}).exits(0)
	g.awaitEmpty()
	equal(t, "its end", *q.awaitPipeline("slow", "CANCELLED").Detail, "operator cancelled it")
}

func TestRunsWaitBehindChecksAndOutliveARemoteRunner(t *testing.T) {
	t.Parallel()
	s, g := start(t, withoutRunners), newGate(t)
	q := s.newQueueWithPipelines(gittest.NewRemote(t), map[string]string{
		"release": fmt.Sprintf("on: tag.created\nlabels: signing\ncommands: [%q, cat pipelines.txt, grep -c v1 $INTERLOCK_EVENT_FILE]", g.hold("true")),
	})
	q.remote.SetRef("refs/tags/v1", "main")
	s.cli("pipeline", "list", q.name)
	q.propose("a")
	equal(t, "what waits", s.awaitRequests(2), []checkRequest{{"TARGET", q.name, "needs", "a", false}, {"OTHER", q.name, "release", "pipeline run 1", false}})

	doomed := s.startRunner("doomed", "--label", "signing")
	g.awaitArrival()
	q.awaitItem("a", "COMPLETED")
	doomed.end(syscall.SIGKILL)
	// This stands in for waiting a minute.
	s.execute("UPDATE leases SET expires_at = now()")
	s.startRunner("spare", "--label", "signing")

	run := q.awaitPipeline("release", "PASSED")
	equal(t, "who finished it, on which delivery", fmt.Sprint(*run.Runner, run.Deliveries), "spare2")
	equal(t, "the output", q.printedBy(run), "see .interlock1\n")
}

func TestAPipelineThatPushesIsHeld(t *testing.T) {
	t.Parallel()
	s, remote := start(t, withFlags("--poll-interval", "50ms")), gittest.NewRemote(t)
	q := s.newQueueWithPipelines(remote, map[string]string{
		"again": fmt.Sprintf("on: tag.created\ncommands: test -e '%s/stop' || git push -q '%s' HEAD:refs/tags/v$INTERLOCK_RUN", s.dir, remote.Path),
	})
	remote.SetRef("refs/tags/v0", "main")

	held := q.awaitPipeline("again", "HELD")
	equal(t, "the run that is held", held.Number, repository.MaxDepth+1)
	writeFile(t, filepath.Join(s.dir, "stop"), "")
	s.cli("run", "release", q.name, fmt.Sprint(held.Number))
	equal(t, "the last run", q.awaitPipeline("again", "PASSED").Number, held.Number)
}

func TestOnlyAScheduleThatAnAdminEnabledFires(t *testing.T) {
	t.Parallel()
	const minutely = "schedule: {cron: '* * * * *', time_zone: Asia/Kathmandu}\ncommands: echo $INTERLOCK_SOURCE"
	s := start(t, withoutPolling)
	q := s.newQueueWithPipelines(gittest.NewRemote(t), map[string]string{"wanted": minutely, "smuggled": minutely})
	enable, developer := []string{"schedule", "enable", q.name, "wanted"}, s.newToken("developer", "developer")
	s.run(call{args: enable, token: developer}).refused("PERMISSION_DENIED")
	due := *decode[client.PipelinePayload](s.cli(enable...)).Pipeline.Schedule.NextAt

	s.stop()
	<-time.After(time.Until(due))
	s.restart()

	run := q.awaitPipeline("wanted", "PASSED")
	equal(t, "the output", q.printedBy(run), "schedule\n")
	equal(t, "the time that was missed", q.runs()[0].ScheduledFor.Equal(due), true)
	equal(t, "the runs of the other", len(q.runs("smuggled")), 0)
	q.remote.Commit("main", gittest.Files{".interlock/wanted.yml": minutely + " && more"})
	for _, p := range decode[[]client.Pipeline](s.run(call{args: []string{"schedule", "list", q.name}, token: developer}).exits(0)) {
		equal(t, "whether "+p.Name+" is enabled", p.Schedule.Enabled, false)
	}
}
