package e2e

import (
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// These stories are ways in which merge queues have misread CI.

const twoBuilders = "checks: [{name: linux, external: true}, {name: mac, external: true}]\n"

func (q *queue) wantIncomplete(change string) {
	q.t.Helper()
	found := q.state().item(change)
	equal(q.t, "the state of "+change, found.State+" "+found.Candidate.Mergeability, "VALIDATING INCOMPLETE")
}

func TestSkippedAndNeutralPassOnlyWherePolicySaysSoAndNeverHang(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, result := range []string{"skipped", "neutral"} {
		q := s.newQueueWithPolicy(externalPolicy)
		q.propose("feature")

		q.report(q.awaitCandidate("feature"), "ci", result)
		q.awaitSetAside("feature", "BLOCKED", "EVIDENCE_INCOMPLETE", result)
		q.wantLanded()

		q.setPolicy("checks: [{name: ci, external: true, accept_" + result + ": true}]")
		q.do("retry", "feature")
		q.report(q.awaitCandidate("feature"), "ci", result)
		q.wantLanded("feature")
	}
}

func TestAnotherWorkflowWithTheSameCheckNameDoesNotOpenTheGate(t *testing.T) {
	t.Parallel()
	s := start(t)
	builder, nightly := s.newToken("builder", "reporter"), s.newToken("nightly", "reporter")
	q := s.newQueueWithPolicy("checks: [{name: ci, producer: builder}]")
	q.propose("feature")
	report := q.reportCall(q.awaitCandidate("feature"), "ci", "pass")

	for _, report.token = range []string{nightly, s.token} {
		s.run(report).refused("PERMISSION_DENIED", "only builder")
	}
	q.wantIncomplete("feature")

	report.token = builder
	s.run(report).exits(0)
	equal(t, "the producer on record", q.wantLanded("feature").item("feature").Candidate.check("ci").Producer, "builder")
}

func TestEveryJobOfOneNameMustPass(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.propose("feature")
	tested := q.awaitCandidate("feature")

	q.report(tested, "ci", "running", "--job", "fast")
	q.report(tested, "ci", "running", "--job", "slow")
	q.report(tested, "ci", "pass", "--job", "fast")
	q.wantIncomplete("feature")
	q.report(tested, "ci", "fail", "--job", "slow")

	q.awaitItem("feature", "FAILED")
	q.wantLanded()
}

func TestOneBuildersPassIsNotEnough(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(twoBuilders)
	q.propose("feature")
	tested := q.awaitCandidate("feature")

	q.report(tested, "linux", "pass")
	q.wantIncomplete("feature")
	q.report(tested, "mac", "fail")

	q.awaitSetAside("feature", "FAILED", "REQUIRED_CHECK_FAILED", "mac")
	q.wantLanded()
}

func TestACheckThatIsRerunJustBeforeTheLandingIsAwaitedAgain(t *testing.T) {
	t.Parallel()
	s, lastLook := start(t, withGitWrapper, withoutPolling), newGate(t)
	q := s.newQueueWithPolicy(externalPolicy)
	q.propose("feature")
	tested := q.awaitCandidate("feature")
	q.do("pause")
	q.report(tested, "ci", "pass")
	q.settle()
	s.interceptGit("ls-remote*", lastLook.hold(":"))
	q.do("resume")
	lastLook.awaitArrival()

	q.report(tested, "ci", "running")
	lastLook.open()
	lastLook.awaitEmpty()
	q.wantIncomplete("feature")
	q.report(tested, "ci", "fail")

	q.propose("next")
	q.pass("next")
	equal(t, "the submissions", q.wantLanded("next").submissionStates(), []string{"VERIFIED"})
}

func TestTheSameCommitTestedTwiceKeepsItsResultsApart(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueWithPolicy(externalPolicy, "--strategy", "fast-forward")
	q.propose("feature")
	first := q.awaitCandidate("feature")
	q.report(first, "ci", "fail")
	q.tryReport(first, "ci", "running").refused("FAILED_PRECONDITION", "too late")

	q.do("retry", "feature")
	second := q.awaitNextCandidate("feature", first)
	equal(t, "the commit under test", second.Commit, first.Commit)
	q.tryReport(first, "ci", "pass").refused("FAILED_PRECONDITION", "does not count", second.Branch)
	s.run(call{args: []string{"check", "report", q.name, string(first.Commit), "ci", "pass"}}).refused("FAILED_PRECONDITION", "--ref")
	q.wantIncomplete("feature")

	q.pass("feature")
	var data struct{ Candidate candidate }
	s.query(`query($id: String!) { candidate(id: $id) { evidence(allAttempts: true) { status } } }`, variables{"id": second.ID}, &data)
	equal(t, "the results of both attempts", data.Candidate.Evidence, []evidence{{Status: "FAILED"}, {Status: "PASSED"}})
}

func TestAReportOnTheChangesOwnHeadDoesNotCountAndTheQueueSaysWhereItWent(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy("checks: [{name: ci, external: true, timeout: 1s}]")
	q.propose("feature")
	tested := q.awaitCandidate("feature")
	ownHead := candidate{Commit: q.remote.Ref("feature"), Branch: "feature"}

	q.tryReport(ownHead, "ci", "pass").refused("FAILED_PRECONDITION", "own head", tested.Branch)

	q.wantIncomplete("feature")
	mentions(t, "the explanation", q.do("explain", "feature").stdout, "was reported on "+ownHead.Commit.Short())

	q.report(tested, "ci", "running")
	mentions(t, "the time-out", q.awaitItem("feature", "FAILED").Detail, "reported on "+ownHead.Commit.Short()+" instead")
}

func TestACheckThatNeverReportsTimesOutEarlyAndIsNamed(t *testing.T) {
	t.Parallel()
	q := start(t, withoutPolling).newQueueWithPolicy("checks: [{name: old-name, external: true, start_timeout: 1s, timeout: 6h}]")

	q.propose("feature")

	blocked := q.awaitSetAside("feature", "BLOCKED", "EVIDENCE_INCOMPLETE", "old-name", "never started")
	equal(t, "the failures held against the change", blocked.Failures, 0)
}

func TestWaitingForABusyRunnerDoesNotCountAgainstACheck(t *testing.T) {
	t.Parallel()
	s, hog := start(t, withFlags("--runners", "1")), newGate(t)
	s.newQueueOn(gittest.NewRemote(t), hog.hold(":")).propose("slow")
	hog.awaitArrival()
	q := s.newQueueWithPolicy(`checks: [{name: quick, command: "true", timeout: 8s}]`)
	q.propose("feature")
	q.awaitCandidate("feature")

	// A longer limit that starts later proves, by running out, that the wait has outlasted the check's own.
	clock := s.newQueueWithPolicy("checks: [{name: ci, external: true, start_timeout: 9s}]")
	clock.propose("tick")
	clock.awaitItem("tick", "BLOCKED")
	equal(t, "the waiting check", q.state().item("feature").Candidate.check("quick").Status, "PENDING")
	hog.open()

	q.wantLandedOnce("VERIFIED")
}
