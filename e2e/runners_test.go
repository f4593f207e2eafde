package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/internal/gittest"
)

var withoutRunners = withFlags("--runners", "0")

// startRunner starts a runner process with a token and a folder of its own, and returns once the server lists it.
func (s *server) startRunner(name string, flags ...string) *process {
	s.t.Helper()
	command := exec.Command(binary, append([]string{"runner", "--name", name}, flags...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.t.TempDir(), "INTERLOCK_URL=" + s.url, "INTERLOCK_TOKEN=" + s.newToken(name, "runner")}
	command.Env = append(command.Env, "INTERLOCK_CA_CERT="+s.authority)
	log, err := os.Create(filepath.Join(s.dir, name+".log"))
	must(s.t, err)
	command.Stderr = log
	runner := launch(s.t, command)
	must(s.t, log.Close())
	s.t.Cleanup(func() {
		_ = command.Process.Kill()
		runner.awaitGone()
	})
	await(s.t, "the runner "+name+" to be listed", func() bool { return strings.Contains(s.cli("runner", "list").stdout, `"`+name+`"`) })
	return runner
}

type checkRequest struct {
	Lane, Queue, Check, Subject string
	Servable                    bool
}

func (s *server) awaitRequests(count int) (requests []checkRequest) {
	s.t.Helper()
	await(s.t, fmt.Sprint(count, " checks to wait for a runner"), func() bool {
		requests = decode[[]checkRequest](s.cli("runner", "lanes"))
		return len(requests) == count
	})
	return requests
}

func TestARunnerElsewhereRunsTheChecksThatItsLabelsSuit(t *testing.T) {
	t.Parallel()
	s := start(t, withoutRunners)
	q := s.newQueueWithPolicy(`checks:
- {name: plain, command: 'test -e a.txt && cat $INTERLOCK_PATHS_FILE && test -z "$INTERLOCK_TOKEN"'}
- {name: render, command: 'true', labels: [gpu]}`)
	s.startRunner("ordinary")
	q.propose("a")

	state := q.await("the plain check", func(s queueState) bool { return s.item("a").Candidate.check("plain").Status == "PASSED" })
	equal(t, "what waits", s.awaitRequests(1), []checkRequest{{"TARGET", q.name, "render", "a", false}})
	equal(t, "the health", state.Health, "DEGRADED")
	mentions(t, "the explanation", q.do("explain", "a").stdout, "labelled gpu")

	s.startRunner("graphical", "--label", "gpu")
	landed := q.awaitItem("a", "COMPLETED").Candidate
	equal(t, "who ran the checks", []string{landed.check("plain").Producer, landed.check("render").Producer}, []string{"ordinary", "graphical"})
	shown := decode[candidate](s.cli("queue", "candidate", "show", landed.ID, "--output"))
	equal(t, "the output", shown.check("plain").Output.Text, "a.txt\n")
}

func TestRunnersOfManyKindsDoNotRaceForOneCheck(t *testing.T) {
	t.Parallel()
	s := start(t, withoutRunners)
	q := s.newQueue()
	s.execute(`CREATE TABLE offered (lease text PRIMARY KEY);
		CREATE RULE note AS ON DELETE TO leases DO ALSO INSERT INTO offered VALUES (old.lease) ON CONFLICT DO NOTHING`)
	for _, name := range []string{"red", "green", "blue"} {
		s.startRunner(name, "--label", name)
	}

	q.propose("a")

	q.wantLanded("a")
	equal(t, "the leases that were written", s.execute("SELECT lease FROM offered UNION SELECT lease FROM leases"), 1)
}

func TestARunnerStopsACheckThatIsNoLongerWanted(t *testing.T) {
	t.Parallel()
	s, g := start(t, withoutRunners), newGate(t)
	q := s.newQueueOn(gittest.NewRemote(t), g.hold("true"))
	s.startRunner("only")
	q.propose("a")
	g.awaitArrival()

	q.do("remove", "a")

	g.awaitEmpty()
	q.propose("b")
	q.wantLanded("b")
}

func TestTheCheckOfAKilledRunnerIsDeliveredAgain(t *testing.T) {
	t.Parallel()
	s, g := start(t, withoutRunners), newGate(t)
	q := s.newQueueOn(gittest.NewRemote(t), g.hold("true"))
	doomed := s.startRunner("doomed")
	q.propose("a")
	g.awaitArrival()
	s.startRunner("spare")

	doomed.end(syscall.SIGKILL)
	g.awaitEmpty()
	equal(t, "who holds the check while its lease lasts", q.state().item("a").Candidate.check("needs").Producer, "doomed")
	// This stands in for waiting a minute.
	s.execute("UPDATE leases SET expires_at = now()")

	got := q.wantLanded("a").item("a").Candidate.check("needs")
	equal(t, "who finished it, on which delivery", fmt.Sprint(got.Producer, got.Deliveries), "spare2")
}

func TestASignalDrainsARunnerAndASecondHandsItsChecksBack(t *testing.T) {
	t.Parallel()
	s, first, second := start(t, withoutRunners), newGate(t), newGate(t)
	q := s.newQueueOn(gittest.NewRemote(t), "if test -e b.txt; then "+second.hold("true")+"; else "+first.hold("true")+"; fi")
	signal := func(runner *process, name string) {
		must(t, runner.command.Process.Signal(syscall.SIGTERM))
		await(t, name+" to drain", func() bool { return strings.Contains(readFile(t, filepath.Join(s.dir, name+".log")), "no more checks") })
	}
	patient := s.startRunner("patient", "--slots", "2")
	q.propose("a")
	first.awaitArrival()
	signal(patient, "patient")
	first.open()
	patient.awaitGone()
	<-patient.exited
	equal(t, "the exit status", patient.command.ProcessState.ExitCode(), 0)
	q.awaitItem("a", "COMPLETED")

	hurried := s.startRunner("hurried")
	q.propose("b")
	second.awaitArrival()
	signal(hurried, "hurried")
	equal(t, "the exit status", hurried.end(syscall.SIGTERM), 0)
	equal(t, "what waits", s.awaitRequests(1)[0].Subject, "b")
}

// post speaks the runners' protocol, and returns the status.
func (s *server) post(token, path string, call work.Call, reply *work.Reply) int {
	s.t.Helper()
	call.Runner = work.Profile{Name: "by-hand", Slots: 1}
	body, err := json.Marshal(call)
	must(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+path, bytes.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := web.Do(request)
	must(s.t, err)
	if reply != nil {
		must(s.t, json.NewDecoder(response.Body).Decode(reply))
	}
	must(s.t, response.Body.Close())
	return response.StatusCode
}

func TestARunnersTokenServesOnlyItsOwnChecks(t *testing.T) {
	t.Parallel()
	s := start(t, withoutRunners)
	q := s.newQueue()
	q.propose("a")
	mine, other, developer := s.newToken("mine", "runner"), s.newToken("other", "runner"), s.newToken("developer", "developer")
	var first, again work.Reply
	s.post(mine, work.ClaimPath, work.Call{Key: "one"}, &first)
	s.post(mine, work.ClaimPath, work.Call{Key: "one"}, &again)
	equal(t, "a claim that is asked for again", again, first)
	held := work.Call{Queue: q.name, Lease: first.Job.Lease, Output: []byte("words"), Result: work.Result{Verdict: work.Passed}}

	onAClaim := []string{work.RenewPath, work.WatchPath, work.OutputPath, work.ObjectsPath, work.ExtrasPath, work.ReleasePath, work.ReportPath}
	for _, path := range onAClaim {
		equal(t, path+" by another runner", s.post(other, path, held, nil), http.StatusGone)
		equal(t, path+" by a developer", s.post(developer, path, held, nil), http.StatusForbidden)
	}
	equal(t, "a developer's claim", s.post(developer, work.ClaimPath, work.Call{Key: "two"}, nil), http.StatusForbidden)
	byName := work.Call{Queue: q.name, Candidate: first.Job.Candidate}
	equal(t, "a candidate's source, for a runner", s.post(mine, work.ObjectsPath, byName, nil), http.StatusForbidden)
	equal(t, "a candidate's source, for a viewer", s.post(s.newToken("viewer", "viewer"), work.ObjectsPath, byName, nil), http.StatusForbidden)
	for _, args := range [][]string{{"queue", "list"}, {"runner", "list"}, {"queue", "pause", q.name}, {"audit", "export"}, {"events"}} {
		s.run(call{args: args, token: mine}).refused("PERMISSION_DENIED")
	}

	for _, path := range []string{work.RenewPath, work.OutputPath, work.ObjectsPath, work.ReportPath} {
		equal(t, path+" by its holder", s.post(mine, path, held, nil), http.StatusOK)
	}
	for _, path := range onAClaim {
		equal(t, path+" under a claim that is over", s.post(mine, path, held, nil), http.StatusGone)
	}
}

// A runner that never heard the answer to its claim repeats it, perhaps after the lease has lapsed.
func TestAClaimThatIsRepeatedTooLateIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t, withoutRunners)
	q := s.newQueue()
	q.propose("a")
	token := s.newToken("cut-off", "runner")
	var unheard, next work.Reply
	s.post(token, work.ClaimPath, work.Call{Key: "one"}, &unheard)
	s.post(token, work.ReleasePath, work.Call{Queue: q.name, Lease: unheard.Job.Lease}, nil)

	equal(t, "the answer", s.post(token, work.ClaimPath, work.Call{Key: "one"}, nil), http.StatusGone)

	equal(t, "the leases that are kept", s.execute("SELECT FROM leases"), 0)
	s.post(token, work.ClaimPath, work.Call{Key: "two"}, &next)
	equal(t, "what a new key gets", next.Job.Commit, unheard.Job.Commit)
}

func TestRevokingItsTokenEndsARunner(t *testing.T) {
	t.Parallel()
	s := start(t, withoutRunners)
	runner := s.startRunner("leaver")

	s.cli("token", "revoke", "leaver")

	runner.awaitGone()
	mentions(t, "its last words", readFile(t, filepath.Join(s.dir, "leaver.log")), "revoked")
}

func TestAFailureIsReproducedAfterItsBranchIsGone(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueWithPolicy(fmt.Sprintf("branch_grace: 0s\nchecks: [{name: needs, command: %q}]", needsCheck))
	q.remote.Branch("broken", "main", brokenFiles)
	q.do("add", "broken")
	failed := q.awaitItem("broken", "FAILED").Candidate
	await(t, "its branch to be deleted", func() bool { return !slices.Contains(q.remote.Refs("refs/heads/"), "refs/heads/"+failed.Branch) })
	dir := filepath.Join(t.TempDir(), "here")

	got := s.run(call{args: []string{"reproduce", "--candidate", failed.ID[:10], "--dir", dir}, token: s.newToken("developer", "developer")}).exits(1)

	type check struct{ Check, Status, Recorded string }
	result := decode[struct {
		Checkout string
		Checks   []check
	}](got)
	equal(t, "the checks", result.Checks, []check{{"needs", "FAILED", "FAILED"}})
	mentions(t, "the output", got.stderr, "nothing.txt is missing")
	equal(t, "the commit", gittest.Git(t, result.Checkout, "rev-parse", "HEAD"), string(failed.Commit))
	s.run(call{args: []string{"reproduce", "--candidate", failed.ID, "--dir", dir}}).refused("FAILED_PRECONDITION", "not empty")
}
