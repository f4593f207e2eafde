package e2e

import (
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// These stories are ways in which merge queues have landed something other than what its authors wrote.

func TestSquashesOfOldBranchesUndoNothingThatLandedBeforeThem(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue("--strategy", "squash")
	changes := []string{"first", "second", "third"}
	q.propose(changes...)

	state := q.wantLanded(changes...)
	for _, change := range changes {
		landed := state.item(change)
		commit := string(landed.LandedCommit)
		equal(t, "the parent of "+change, q.remote.Ref(commit+"^"), landed.Candidate.Base)
		equal(t, "the tree of "+change, q.remote.Tree(commit), landed.Candidate.Tree)
		equal(t, "what "+change+" changed", q.remote.Git("diff", commit+"^", commit), q.remote.Git("diff", change+"^", change))
	}
}

func TestACandidateThatDiffersFromASeparateMergeHaltsTheQueue(t *testing.T) {
	t.Parallel()
	s := start(t, withGitWrapper)
	q := s.newQueue("--strategy", "squash")
	q.branch("feature")
	q.remote.Commit("main", directFiles)
	// This git commits the branch's own tree, which would undo what the target gained since the branch began.
	s.interceptGit("hash-object*commit*", `sed 's/^tree .*/tree `+string(q.remote.Tree("feature"))+`/' | "$git" "$@"; exit`)

	q.do("add", "feature")

	q.awaitSetAside("feature", "BLOCKED", "INCIDENT", "separate merge")
	state := q.wantLanded()
	equal(t, "the incident", state.Incidents.Nodes[0].Kind, "CANDIDATE_CORRUPT")
	equal(t, "the operational state", state.OperationalState, "FROZEN")
	equal(t, "the branches offered to CI", len(q.remote.Refs(candidateRefs)), 0)
}

func TestASquashTakesItsAuthorFromOnePersonWhoseSignOffStillMatches(t *testing.T) {
	t.Parallel()
	const signedOff = `git log -1 --format='%(trailers:key=Signed-off-by)' | grep -F "$(git log -1 --format='%an <%ae>')"`
	q := start(t).newQueueOn(gittest.NewRemote(t), signedOff, "--strategy", "squash")
	writeFeature(q.remote)
	q.remote.Commit("feature", gittest.Files{"two.txt": "formatted\n"}, gittest.Author("Formatter", "bot@example.com"))
	q.branch("unsigned")

	q.do("add", "unsigned", "feature")

	q.wantLanded("feature")
	q.awaitItem("unsigned", "FAILED")
	equal(t, "the author", q.remote.Show("main", authorFormat), firstAuthor)
}

func TestAFileMovedOutOfAFolderStillNeedsThatFoldersCheck(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(`checks:
  - {name: api, paths: [api], command: test -e api/handler.txt}
  - {name: docs, paths: [docs], command: "true"}
  - {name: web, paths: [web], command: "false"}`)
	q.remote.Commit("main", gittest.Files{"api/handler.txt": "a handler\n"})
	q.remote.Branch("move", "main", gittest.Files{"api/handler.txt": gittest.Deleted, "docs/handler.txt": "a handler\n"})

	q.do("add", "move")

	failed := q.awaitSetAside("move", "FAILED", "REQUIRED_CHECK_FAILED", "api")
	equal(t, "the number of required checks", len(failed.Candidate.Evidence), 2)
}
