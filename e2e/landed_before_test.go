package e2e

import (
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestAFixOnTopOfARevertedSquashIsNotLandedAsIfItWereTheWholeChange(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue("--strategy", "squash")
	q.remote.Branch("feature", "main", gittest.Files{"feature.txt": "feature\n"})
	q.do("add", "feature", "--wait")
	q.remote.Branch("undo", "main", gittest.Files{"feature.txt": gittest.Deleted})
	q.do("add", "undo", "--wait")

	mentions(t, "the answer for the same revision", q.try("add", "feature").exits(1).stdout, "REJECTED", "ALREADY_LANDED")

	q.remote.Commit("feature", gittest.Files{"fix.txt": "fix\n"})
	q.do("add", "feature")
	q.awaitSetAside("feature", "BLOCKED", "STRATEGY_UNSUITABLE", "no longer has")
	equal(t, "the history", q.remote.Log("main"), []string{"Change undo", "Change feature", "Initial commit"})
}

func TestAChangeThatARewindRemovedLandsAgainBeforeAnyPollHasNoticed(t *testing.T) {
	t.Parallel()
	q := start(t, withoutPolling).newQueue()
	before := q.remote.Head()
	q.remote.Branch("feature", "main", gittest.Files{"feature.txt": "feature\n"})
	q.do("add", "feature", "--wait")

	q.remote.SetRef("refs/heads/main", string(before))
	q.do("add", "feature", "--wait")

	equal(t, "the file", q.remote.File("main", "feature.txt"), "feature\n")
}

func TestRewritingTheTipDoesNotMakeOlderLandingsRepeatable(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue("--strategy", "squash")
	q.remote.Branch("feature", "main", gittest.Files{"feature.txt": "feature\n"})
	q.do("add", "feature", "--wait")
	q.remote.Branch("undo", "main", gittest.Files{"feature.txt": gittest.Deleted})
	q.branch("last")
	q.do("add", "undo", "last", "--wait")

	reworded := q.remote.Amend("main", gittest.Files{}, gittest.Message("Reworded"))

	mentions(t, "the answer", q.try("add", "feature").exits(1).stdout, "ALREADY_LANDED")
	q.settle()
	equal(t, "the head", q.remote.Head(), reworded)
}

func TestAChangeThatLandedBeneathAnotherDoesNotLandAgain(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, strategy := range []string{"rebase", "squash"} {
		q := s.newQueue("--strategy", strategy)
		q.remote.Branch("bottom", "main", gittest.Files{"old.txt": "old\n"})
		q.remote.Branch("top", "bottom", gittest.Files{"old.txt": gittest.Deleted, "new.txt": "new\n"})
		q.branch("other")
		q.do("add", "other", "top", "--wait")
		head := q.remote.Head()

		mentions(t, strategy+": the answer", q.try("add", "bottom").stdout, "REJECTED", "ALREADY_IN_TARGET", "as part of another change")
		q.settle()
		equal(t, strategy+": the head", q.remote.Head(), head)
	}
}

func TestAStackGoesOnWhenItsFailedBottomIsMergedByHand(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.branch("bottom")
	q.remote.Branch("top", "bottom", gittest.Files{"top.txt": "top\n"})
	q.do("add", "bottom", "top")
	q.report(q.awaitCandidate("bottom"), "ci", "fail")
	q.awaitSetAside("top", "BLOCKED", "DEPENDENCY_BLOCKED", "bottom")

	q.remote.SetRef("refs/heads/main", "bottom")
	q.remote.DeleteBranch("bottom")

	q.awaitItem("bottom", "CANCELLED")
	q.pass("top")
	q.awaitItem("top", "COMPLETED")
}
