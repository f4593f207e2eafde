package e2e

import (
	"errors"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestADrainingQueueLandsWhatItHasAndAdmitsNothing(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.propose("first", "second")
	q.branch("late")

	q.do("drain", "--reason", "moving house")

	refused := firstAdmission(q.try("add", "late").exits(1))
	equal(t, "the answer", refused.Outcome+" "+refused.Reason, "REJECTED QUEUE_DRAINING")
	mentions(t, "the refusal", refused.Detail, "moving house")
	q.pass("first", "second")
	equal(t, "the operational state", q.wantLanded("first", "second").OperationalState, "DRAIN_ONLY")
}

func TestAPausedQueueTestsAndLooksAtTheTargetAgainBeforeItLands(t *testing.T) {
	t.Parallel()
	q := start(t, withoutPolling).newQueue()
	q.do("pause")
	q.propose("feature")
	equal(t, "the change", q.settle().item("feature").State, "READY")
	q.wantLanded()

	direct := q.remote.Commit("main", directFiles)
	q.do("resume")

	equal(t, "the submissions", q.wantLanded("feature").submissionStates(), []string{"VERIFIED"})
	equal(t, "what the change landed on", q.remote.Ref("main^"), direct)
}

func TestAFrozenQueueAdmitsAndRemovesButTestsNothingEvenAfterARestart(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueue()
	q.do("freeze", "--reason", "release day")
	q.propose("removed", "deleted", "feature")
	q.do("remove", "removed")
	s.restart()

	// Building comes before polling, so it has had its chance once polling has found this.
	q.remote.DeleteBranch("deleted")
	q.awaitItem("deleted", "STALE")
	equal(t, "the candidates", len(q.state().Candidates.Nodes), 0)
	shown := decode[struct{ OperationalNote note }](q.do("show"))
	equal(t, "who froze it and why", shown.OperationalNote, note{"admin", "release day"})

	q.do("resume")
	q.wantLanded("feature")
}

func TestAResentResumeCannotUndoALaterFreeze(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueue()
	const resume = `mutation($queue: String!, $version: Int!) {
	  setOperationalState(input: {queue: $queue, state: ACTIVE, expectedVersion: $version}) { pending }
	}`
	paused := decode[struct {
		Queue struct{ OperationalVersion int }
	}](q.do("pause"))
	request := variables{"queue": q.name, "version": paused.Queue.OperationalVersion}
	s.query(resume, request, nil)
	q.do("freeze")

	refusal, _ := errors.AsType[apiError](s.tryQuery(resume, request, nil))

	equal(t, "the code", refusal.Extensions.Code, "ABORTED")
	equal(t, "the operational state", q.state().OperationalState, "FROZEN")
}

func TestAHeldChangeLetsOthersPassAndGetsItsPlaceBack(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.propose("held", "second", "third")
	tested := q.awaitCandidate("held")

	q.do("hold", "held", "--reason", "wait for the announcement")
	q.awaitSetAside("held", "BLOCKED", "MANUAL_HOLD", "wait for the announcement")
	q.tryReport(tested, "ci", "pass").refused("FAILED_PRECONDITION", "too late")
	q.awaitCandidate("second")
	q.do("release", "held")

	q.pass("second", "held", "third")
	q.wantLanded("second", "held", "third")
}

func TestANewRequiredCheckAppliesToAChangeThatHadPassed(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	q.do("pause")
	q.propose("untidy")
	passed := q.awaitItem("untidy", "READY").Candidate

	q.do("policy set", "--check", "tidy=test ! -e untidy.txt")
	q.do("resume")

	q.awaitSetAside("untidy", "FAILED", "REQUIRED_CHECK_FAILED", "tidy")
	equal(t, "why the first candidate ended", q.server.showCandidate(passed.ID).Reason, "POLICY_CHANGED")
	q.wantLanded()
}

func TestAnIdleQueueRecordsBypassesAndTellsARewriteApart(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	first := q.remote.Head()

	direct := q.remote.Commit("main", directFiles)
	q.await("the direct push to be seen", func(s queueState) bool { return s.Head == direct })
	forced := q.remote.Amend("main", unreviewedFiles)
	q.await("the force push to be seen", func(s queueState) bool { return s.Head == forced })

	equal(t, "the bypasses", q.state().Bypasses.Nodes, []bypass{{From: direct, To: forced, Rewritten: true}, {From: first, To: direct}})
}

func TestSimulatingReportsConflictsAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueue()
	q.remote.Branch("first", "main", gittest.Files{"README.md": "First.\n"})
	q.remote.Branch("rival", "main", gittest.Files{"README.md": "Rival.\n"})
	events, refs := q.happenings(), q.remote.Git("for-each-ref")

	q.do("simulate", "rival")
	simulation := decode[struct{ Steps []item }](q.try("simulate", "first", "rival").exits(1))

	equal(t, "the second step's conflicts", simulation.Steps[1].Conflicts, []string{"README.md"})
	equal(t, "the queue's events", q.happenings(), events)
	equal(t, "the remote's refs", q.remote.Git("for-each-ref"), refs)
}
