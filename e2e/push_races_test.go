package e2e

import "testing"

func isPending(a answer) bool { return decode[struct{ Pending bool }](a).Pending }

func isPendingForItem(a answer) bool { return decode[[]struct{ Pending bool }](a)[0].Pending }

func TestARemovalThatRacesThePushIsPendingAndTheChangeLands(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		push := q.proposeUpTo("pre-receive")

		equal(t, "whether the removal is pending", isPendingForItem(q.do("remove", "feature")), true)
		push.Release()

		q.wantLandedOnce("VERIFIED")
	})
}

func TestAPendingRemovalTakesEffectWhenThePushIsLost(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		push := q.proposeUpTo("pre-receive")
		equal(t, "whether the removal is pending", isPendingForItem(q.do("remove", "feature", "--reason", "second thoughts")), true)

		crashed := s.kill()
		s.restart()
		q.awaitSetAside("feature", "CANCELLED", "REMOVED", "second thoughts")
		push.Release()
		crashed.awaitGone()

		equal(t, "the submissions", q.wantLanded().submissionStates(), []string{"RECONCILED"})
	})
}

func TestAFreezeThatRacesThePushIsPendingAndStopsTheNextChange(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		push := q.proposeUpTo("pre-receive")
		q.propose("next")

		equal(t, "whether the freeze is pending", isPending(q.do("freeze")), true)
		push.Release()

		equal(t, "the next change", q.settle().item("next").State, "WAITING")
		q.wantLanded("feature")
		equal(t, "whether freezing again is pending", isPending(q.do("freeze")), false)
	})
}

func TestADirectPushThatWinsTheRaceIsKept(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	push := q.proposeUpTo("pre-receive")

	direct := q.remote.Commit("main", directFiles)
	push.Release()

	state := q.wantLanded("feature")
	equal(t, "the submissions", state.submissionStates(), []string{"FAILED", "VERIFIED"})
	equal(t, "what the change landed on", q.remote.Ref("main^"), direct)
	equal(t, "the failures held against the change", state.item("feature").Failures, 0)
}
