package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

const permitRefs = "refs/interlock/"

// refusePermits makes the remote turn away refs outside the usual folders, as some forges do.
func (q *queue) refusePermits() { q.remote.Git("config", "receive.hideRefs", "refs/interlock") }

func (q *queue) awaitHealth(health string) queueState {
	q.t.Helper()
	return q.await("the queue to be "+health, func(s queueState) bool { return s.Health == health })
}

func TestWithoutPermitsOnlyTheSamePushIsRepeated(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		q.refusePermits()
		push := q.proposeUpTo("pre-receive")
		equal(t, "the permits", len(q.remote.Refs(permitRefs)), 0)

		crashed := s.kill()
		s.restart()
		q.awaitItem("feature", "COMPLETED")
		push.Release()
		crashed.awaitGone()

		q.wantLandedOnce("VERIFIED")
		equal(t, "the submission's pushes", q.state().Submissions.Nodes[0].Pushes, 2)
	})
}

func TestWithoutPermitsPushesThatAreNeverAnsweredEndInAnIncident(t *testing.T) {
	t.Parallel()
	s := start(t, withGitWrapper)
	s.interceptGit(landingPush, "exit 1")
	q := s.newQueue()
	q.refusePermits()
	q.propose("feature", "next")

	state := q.settle()
	equal(t, "the health", state.Health, "SUBMISSION_UNCERTAIN")
	equal(t, "the submissions", state.submissionStates(), []string{"UNKNOWN"})
	equal(t, "the incident", state.Incidents.Nodes[0].Kind, "LANDING_UNRESOLVED")

	s.interceptGit("", ":")
	q.do("incident close", state.Incidents.Nodes[0].ID, "--reason", "a proxy dropped every push")
	q.do("resume")
	q.wantLanded("feature", "next")
}

func TestARemoteThatAcceptsAndRewindsFreezesTheQueue(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		before := q.remote.Head()
		q.remote.Hook("post-receive", fmt.Sprintf("git update-ref %s %s", mainRef, before))
		q.propose("feature")

		state := q.awaitHealth("FROZEN")
		raised := state.Incidents.Nodes[0]
		equal(t, "the incident", raised.Kind, "LANDING_NOT_SHOWN")
		equal(t, "the operational state", state.OperationalState, "FROZEN")
		equal(t, "the change", state.item("feature").State, "WAITING")
		q.try("resume").refused("FAILED_PRECONDITION", "open incident", "incident close")

		q.remote.RemoveHook("post-receive")
		q.do("incident close", raised.ID, "--reason", "a hook reset the branch")
		state = q.settle()
		equal(t, "the closure", state.Incidents.Nodes[0].Closure, &note{"admin", "a hook reset the branch"})
		equal(t, "the operational state once it is closed", state.OperationalState, "FROZEN")
		equal(t, "the target", q.remote.Head(), before)

		q.do("resume")
		equal(t, "the tested commit", q.awaitItem("feature", "COMPLETED").TestedCommit, q.remote.Head())
		equal(t, "the submissions", q.state().submissionStates(), []string{"FAILED", "VERIFIED"})
	})
}

func TestARemoteOutageCostsNoItemItsPlaceOrItsResults(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueueWithPolicy(externalPolicy)
		q.propose("first", "second")
		tested := q.awaitCandidate("first")

		must(t, os.Rename(q.remote.Path, q.remote.Path+".away"))
		q.report(tested, "ci", "pass")
		state := q.awaitHealth("UNHEALTHY")
		mentions(t, "the notices", strings.Join(state.Notices, "\n"), "remote is failing")
		equal(t, "the places", []int{state.item("first").Position, state.item("second").Position}, []int{1, 2})
		must(t, os.Rename(q.remote.Path+".away", q.remote.Path))

		equal(t, "the commit that landed", q.awaitItem("first", "COMPLETED").TestedCommit, tested.Commit)
		q.pass("second")
		q.wantLanded("first", "second")
		q.awaitHealth("HEALTHY")
	})
}

// failPushes leaves every remote readable and makes it unreachable for pushes, whose tries the result counts.
func (s *server) failPushes() (tries func() int) {
	record := filepath.Join(s.dir, "tries")
	s.interceptGit("push*", fmt.Sprintf("echo >> '%s'; echo 'fatal: Could not read from remote repository.' >&2; exit 128", record))
	return func() int { return len(readFile(s.t, record)) }
}

func TestAnOutageOfPushesDoesNotUseUpTheRepeatsOfAnUnknownOne(t *testing.T) {
	t.Parallel()
	s, push := start(t, withGitWrapper), newGate(t)
	s.interceptGit(landingPush, push.hold("exit 1"))
	q := s.newQueue()
	q.refusePermits()
	q.propose("feature")
	push.awaitArrival()

	tries := s.failPushes()
	push.open()
	await(t, "two tries at a push", func() bool { return tries() >= 2 })
	s.interceptGit("", ":")

	q.awaitRecovery()
	q.wantLandedOnce("VERIFIED")
	equal(t, "the submission's pushes", q.state().Submissions.Nodes[0].Pushes, 2)
}

func TestAnOutageOfPushesAloneCostsNoItemItsPlace(t *testing.T) {
	t.Parallel()
	for _, remote := range []string{"with permits", "without permits"} {
		t.Run(remote, func(t *testing.T) {
			t.Parallel()
			s := start(t, withGitWrapper)
			q := s.newQueueWithPolicy(externalPolicy)
			if remote == "without permits" {
				q.refusePermits()
			}
			q.propose("feature")
			tested := q.awaitCandidate("feature")

			tries := s.failPushes()
			q.report(tested, "ci", "pass")
			state := q.await("more tries than a refused change gets", func(s queueState) bool {
				return tries() > 4 || s.item("feature").State == "BLOCKED"
			})
			equal(t, "the change's place", state.item("feature").Position, 1)
			omits(t, "the submissions", strings.Join(state.submissionStates(), " "), "UNKNOWN")
			q.awaitHealth("UNHEALTHY")
			s.interceptGit("", ":")

			equal(t, "the commit that landed", q.wantLanded("feature").Head, tested.Commit)
		})
	}
}

func TestADeletedMirrorIsFetchedAgain(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueueWithPolicy(externalPolicy)
		q.propose("first", "second")
		tested := q.awaitCandidate("first")

		must(t, os.Rename(s.dataPath("git", "mirrors"), filepath.Join(s.dir, "deleted")))
		q.pass("first", "second")

		equal(t, "the commit that landed", q.wantLanded("first", "second").item("first").TestedCommit, tested.Commit)
	})
}

func TestACandidateThatIsLostEverywhereIsBuiltAndTestedAgain(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueWithPolicy(externalPolicy)
	q.refusePermits()
	q.propose("feature")
	lost := q.awaitCandidate("feature")

	s.stop()
	must(t, os.RemoveAll(s.dataPath("git", "mirrors")))
	q.remote.DeleteBranch(lost.Branch)
	q.remote.Git("reflog", "expire", "--expire=now", "--all")
	q.remote.Git("gc", "--quiet", "--prune=now")
	s.restart()
	q.report(lost, "ci", "pass")

	state := q.await("the loss to be dealt with", func(s queueState) bool {
		return s.item("feature").Candidate.Attempt > lost.Attempt || s.item("feature").State == "BLOCKED"
	})
	equal(t, "the change's place", state.item("feature").Position, 1)
	q.pass("feature")
	q.wantLanded("feature")
}

func TestADeletedTargetIsNotRecreatedAndTheQueueGoesOnOnceItIsBack(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.propose("feature")
	tested := q.awaitCandidate("feature")

	q.remote.DeleteBranch("main")
	q.report(tested, "ci", "pass")
	mentions(t, "the notices", strings.Join(q.awaitHealth("UNHEALTHY").Notices, "\n"), "main has been deleted", string(tested.Base))
	equal(t, "the target", q.remote.Head(), "")

	q.remote.SetRef(mainRef, string(tested.Base))
	q.awaitRecovery()
	q.wantLandedOnce("VERIFIED")
}

// awaitRecovery waits for "feature" to land on a remote that had failed, which is recorded as well again only after that.
func (q *queue) awaitRecovery() {
	q.t.Helper()
	q.awaitItem("feature", "COMPLETED")
	q.awaitHealth("HEALTHY")
}

var directFiles = gittest.Files{"direct.txt": "pushed past the queue\n"}
