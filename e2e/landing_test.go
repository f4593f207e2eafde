package e2e

import (
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestOnlyWhatPassesOnTheRealTargetLands(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		remote := gittest.NewRemote(t)
		remote.Commit("main", gittest.Files{"library.txt": "shared\n", "notes.txt": "first\n"})
		remote.Branch("good", "main", gittest.Files{"README.md": "Good.\n", "notes.txt": "good\n"})
		remote.Branch("broken", "main", brokenFiles)
		remote.Branch("conflicting", "main", gittest.Files{"README.md": "Other.\n", "notes.txt": "other\n", "fine.txt": "fine\n"})
		remote.Branch("drop-library", "main", gittest.Files{"library.txt": gittest.Deleted})
		remote.Branch("use-library", "main", gittest.Files{"app.needs": "library.txt\n"})
		q := s.newQueueOn(remote, needsCheck)
		q.branch("last")

		q.do("add", "good", "broken", "conflicting", "drop-library", "use-library", "last")
		q.settle()

		state := q.wantLanded("good", "drop-library", "last")
		q.awaitSetAside("broken", "FAILED", "REQUIRED_CHECK_FAILED", "needs")
		q.awaitSetAside("use-library", "FAILED", "REQUIRED_CHECK_FAILED", "needs")
		conflicting := q.awaitSetAside("conflicting", "BLOCKED", "CONFLICT", "README.md", "notes.txt")
		equal(t, "the conflicts", conflicting.Conflicts, []string{"README.md", "notes.txt"})
		equal(t, "the conflicting change's candidate", conflicting.Candidate.ID, "")
		equal(t, "the target's files", remote.Paths("main"), []string{"README.md", "last.txt", "notes.txt"})
		equal(t, "the queue's head", state.Head, remote.Head())
		equal(t, "the health", state.Health, "HEALTHY")
		equal(t, "the bypasses", len(state.Bypasses.Nodes), 0)
	})
}

func TestAddWaitsAndItsExitStatusSaysWhetherTheChangeLanded(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	q.branch("good")
	q.remote.Branch("broken", "main", brokenFiles)

	landed := firstAdmission(q.do("add", "good", "--wait")).Item
	failed := firstAdmission(q.try("add", "broken", "--wait").exits(1)).Item

	equal(t, "the landed commit", landed.LandedCommit, q.remote.Head())
	equal(t, "the broken change", failed.State, "FAILED")
}

func TestAFixedChangeLandsAndItsFailureStaysOnRecord(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	q.remote.Branch("feature", "main", brokenFiles)
	q.do("add", "feature")
	q.awaitItem("feature", "FAILED")

	fix := q.remote.Commit("feature", gittest.Files{"nothing.txt": "now something\n"})
	q.do("add", "feature")

	items := q.wantLanded("feature").Items.Nodes
	equal(t, "the number of items", len(items), 2)
	equal(t, "the first item", items[0].State, "FAILED")
	equal(t, "the revision that landed", items[1].Revision, fix)
}
