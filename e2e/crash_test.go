package e2e

import (
	"os"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

const mainRef = "refs/heads/main"

// proposeUpTo queues the change "feature", and returns once its landing push waits in a hook of the remote.
func (q *queue) proposeUpTo(hook string) *gittest.Gate {
	q.t.Helper()
	push := q.remote.Hold(hook, mainRef)
	q.t.Cleanup(push.Release)
	q.propose("feature")
	push.Wait()
	return push
}

// wantLandedOnce requires that "feature" alone landed, and how each try at it ended.
func (q *queue) wantLandedOnce(submissions ...string) {
	q.t.Helper()
	state := q.wantLanded("feature")
	equal(q.t, "the submissions", state.submissionStates(), submissions)
	equal(q.t, "the failures held against the change", state.item("feature").Failures, 0)
	equal(q.t, "the bypasses", len(state.Bypasses.Nodes), 0)
	equal(q.t, "the health", state.Health, "HEALTHY")
}

func TestKilledWhileACheckRuns(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		check := newGate(t)
		q := s.newQueueOn(gittest.NewRemote(t), check.hold(":"))
		q.propose("feature")
		check.awaitArrival()

		s.kill().awaitGone()
		equal(t, "whether the check's child lives on", check.isOccupied(), false)
		s.restart()

		q.wantLandedOnce("VERIFIED")
		equal(t, "the check's deliveries", q.state().item("feature").Candidate.check("needs").Deliveries, 2)
	})
}

func TestKilledAfterTheIntentAndBeforeThePush(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		push := newGate(t)
		s.interceptGit(landingPush, push.hold("exit 1"))
		q := s.newQueue()
		q.propose("feature")
		push.awaitArrival()
		q.awaitItem("feature", "SUBMITTING")

		crashed := s.kill()
		push.open()
		crashed.awaitGone()
		equal(t, "the pushes before the restart", len(q.pushedHeads()), 0)
		s.restart()

		q.wantLandedOnce("RECONCILED", "VERIFIED")
	}, withGitWrapper)
}

func TestKilledDuringAPushThatCompletesBeforeTheRestart(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		push := q.proposeUpTo("pre-receive")

		crashed := s.kill()
		push.Release()
		crashed.awaitGone()
		equal(t, "the pushes before the restart", len(q.pushedHeads()), 1)
		s.restart()

		q.wantLandedOnce("VERIFIED")
	})
}

func TestKilledDuringAPushThatArrivesAfterItWasFenced(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		push := q.proposeUpTo("pre-receive")
		// Paused, the target stays where the late push expects it, and so only the fence can stop that push.
		q.do("pause")

		crashed := s.kill()
		s.restart()
		q.awaitItem("feature", "READY")
		push.Release()
		crashed.awaitGone()
		equal(t, "the pushes that got past the fence", len(q.pushedHeads()), 0)

		q.do("resume")
		q.wantLandedOnce("RECONCILED", "VERIFIED")
	})
}

func TestKilledAfterThePush(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		push := q.proposeUpTo("post-receive")
		equal(t, "the item while its push has no answer", q.awaitItem("feature", "SUBMITTING").Candidate.Commit, q.remote.Head())

		s.kill()
		push.Release()
		s.restart()

		q.wantLandedOnce("VERIFIED")
	})
}

func TestKilledAfterAPushThatSomeoneThenBuildsOn(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueue()
	push := q.proposeUpTo("post-receive")
	landed := q.remote.Head()

	s.kill()
	push.Release()
	direct := q.remote.Commit("main", directFiles)
	s.restart()

	state := q.wantLanded("feature")
	equal(t, "the submissions", state.submissionStates(), []string{"VERIFIED"})
	equal(t, "the bypasses", state.Bypasses.Nodes, []bypass{{From: landed, To: direct}})
}

func TestStoppedWhileACheckRuns(t *testing.T) {
	t.Parallel()
	s, check := start(t), newGate(t)
	q := s.newQueueOn(gittest.NewRemote(t), check.hold(":"))
	q.propose("feature")
	check.awaitArrival()

	s.stop().awaitGone()
	s.restart()

	q.wantLandedOnce("VERIFIED")
}

func TestStoppedDuringAPushThatHangs(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueue()
	q.proposeUpTo("pre-receive")

	s.stop().awaitGone()
	s.restart()

	q.wantLandedOnce("RECONCILED", "VERIFIED")
}

func TestThePrivatePostgresRecoversFromAKillAndStopsWithTheServer(t *testing.T) {
	t.Parallel()
	s := start(t, withPrivatePostgres)
	q := s.newQueue()
	push := q.proposeUpTo("post-receive")

	s.kill()
	push.Release()
	s.restart()
	q.wantLandedOnce("VERIFIED")
	equal(t, "whether Postgres runs beside the server", privatePostgresRuns(s), true)

	s.stop()
	equal(t, "whether Postgres runs after SIGTERM", privatePostgresRuns(s), false)

	s.restart()
	q.propose("next")
	q.wantLanded("feature", "next")
}

// privatePostgresRuns tries the lock that every one of its processes inherits.
func privatePostgresRuns(s *server) bool {
	lock, err := os.Open(s.dataPath("postgres", "running.lock"))
	must(s.t, err)
	defer func() { _ = lock.Close() }()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}
