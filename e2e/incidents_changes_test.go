package e2e

import (
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// These stories are ways in which merge queues have lost track of a change or of its target.

var unreviewedFiles = gittest.Files{"unreviewed.txt": "slipped in\n"}

func TestAForcePushAfterTheChecksPassedLandsNeitherRevision(t *testing.T) {
	t.Parallel()
	q := start(t, withoutPolling).newQueueWithPolicy(externalPolicy)
	q.propose("feature")
	tested := q.awaitCandidate("feature")
	pinned := q.remote.Ref("feature")

	forced := q.remote.Amend("feature", unreviewedFiles)
	q.report(tested, "ci", "pass")

	stale := q.awaitSetAside("feature", "STALE", "PROPOSAL_UPDATED", pinned.Short(), forced.Short())
	equal(t, "the pinned revision", stale.Revision, pinned)
	q.try("retry", "feature").refused("FAILED_PRECONDITION", "has moved", "queue add")
	q.wantLanded()
}

func TestAskingAfterAForcePushPinsTheNewHead(t *testing.T) {
	t.Parallel()
	q := start(t, withoutPolling).newQueueWithPolicy(externalPolicy)
	q.propose("feature")
	old := q.awaitCandidate("feature")

	forced := q.remote.Amend("feature", gittest.Files{"feature.txt": "rewritten\n"})
	equal(t, "the pinned revision", firstAdmission(q.do("add", "feature")).Item.Revision, forced)

	q.tryReport(old, "ci", "pass").refused("FAILED_PRECONDITION", "too late")
	q.pass("feature")
	q.wantLanded("feature")
	equal(t, "the file", q.remote.File("main", "feature.txt"), "rewritten\n")
}

func TestAForcePushDuringTheLandingDoesNotChangeWhatLands(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	push := q.proposeUpTo("pre-receive")

	q.remote.Amend("feature", unreviewedFiles)
	push.Release()

	q.wantLandedOnce("VERIFIED")
	equal(t, "the target's files", q.remote.Paths("main"), []string{"README.md", "feature.txt"})
}

func TestPushesThatNobodyAnnouncedAreFoundByPolling(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.propose("under-test", "waiting", "deleted")
	q.awaitCandidate("under-test")

	q.remote.Commit("waiting", unreviewedFiles)
	q.remote.DeleteBranch("deleted")
	q.awaitSetAside("waiting", "STALE", "PROPOSAL_UPDATED", "moved")
	q.awaitSetAside("deleted", "STALE", "PROPOSAL_UPDATED", "deleted")
	q.remote.Commit("under-test", unreviewedFiles)
	q.awaitSetAside("under-test", "STALE", "PROPOSAL_UPDATED", "moved")

	mentions(t, "the explanation", q.do("explain", "waiting").stdout, "queue add "+q.name+" waiting")
}

func TestItsOwnRebaseIsNotTakenForANewRevisionAfterALostRace(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue("--strategy", "rebase")
	push := q.proposeUpTo("pre-receive")
	q.propose("behind")
	asked := q.state().item("feature")

	q.remote.Commit("main", directFiles)
	push.Release()

	state := q.wantLanded("feature", "behind")
	equal(t, "the item that landed", state.item("feature").ID, asked.ID)
	equal(t, "the author's branch", q.remote.Ref("feature"), asked.Revision)
	equal(t, "the bypasses", len(state.Bypasses.Nodes), 1)
}

func TestAMovedTargetIsTestedAgainAndNobodyIsBlamed(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.propose("first", "second")
	old := q.awaitCandidate("first")

	direct := q.remote.Commit("main", directFiles)
	equal(t, "the new candidate's base", q.awaitNextCandidate("first", old).Base, direct)
	q.tryReport(old, "ci", "pass").refused("FAILED_PRECONDITION", "too late")
	q.pass("first", "second")

	state := q.wantLanded("first", "second")
	equal(t, "the bypasses", state.Bypasses.Nodes, []bypass{{From: old.Base, To: direct}})
	equal(t, "why the old candidate ended", state.Candidates.Nodes[2].Reason, "TARGET_CHANGED")
	equal(t, "the failures held against the change", state.item("first").Failures, 0)
}

func TestAChangeThatWasMergedByHandLeavesAndTheQueueGoesOn(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy, "--strategy", "squash")
	q.propose("merged", "copied", "next")
	q.awaitCandidate("merged")

	q.remote.Commit("main", gittest.Files{"merged.txt": "merged\n", "copied.txt": "copied\n"}, gittest.Merging("refs/heads/merged"))

	q.awaitSetAside("merged", "CANCELLED", "ALREADY_IN_TARGET")
	q.awaitSetAside("copied", "CANCELLED", "ALREADY_IN_TARGET")
	q.pass("next")
	q.wantLanded("next")
}

func TestASquashedChangeNeverLandsTwiceEvenAfterARevert(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueue("--strategy", "squash")
	q.propose("feature")
	landed := q.awaitItem("feature", "COMPLETED")
	q.remote.Commit("main", gittest.Files{"feature.txt": gittest.Deleted}, gittest.Message("Revert the feature"))
	q.remote.SetRef("refs/heads/alias", "feature")
	s.restart()

	for _, name := range []string{"feature", "alias"} {
		mentions(t, "the answer to asking for "+name, q.try("add", name).exits(1).stdout, "ALREADY_LANDED", landed.LandedCommit.Short())
	}
	q.propose("later")

	q.wantLanded("feature", "later")
	equal(t, "the target's files", q.remote.Paths("main"), []string{"README.md", "later.txt"})
}

func TestALandedBranchIsKeptForTheOneStackedOnIt(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue("--strategy", "squash")
	bottom := q.remote.Branch("bottom", "main", gittest.Files{"list.txt": "one\n"})
	q.remote.Branch("top", "bottom", gittest.Files{"list.txt": "two\n"})
	q.do("add", "bottom", "--wait")

	q.do("add", "top")

	q.wantLanded("bottom", "top")
	equal(t, "the bottom's branch", q.remote.Ref("bottom"), bottom)
}

func TestNoBranchNameIsAssumed(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueOn(gittest.NewRemoteOn(t, "release/2.x"), needsCheck)
	q.remote.Branch("first", "release/2.x", gittest.Files{"README.md": "First.\n"})
	q.remote.Branch("rival", "release/2.x", gittest.Files{"README.md": "Rival.\n"})

	q.do("add", "first", "rival")
	q.propose("last")

	q.wantLanded("first", "last")
	q.awaitSetAside("rival", "BLOCKED", "CONFLICT", "release/2.x", "README.md")
	equal(t, "the branches that it might have made", string(q.remote.Ref("master")+q.remote.Ref("main")), "")
}
