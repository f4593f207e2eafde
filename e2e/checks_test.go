package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// showCandidate is what outside CI, or a person, can learn from a candidate's id, commit or branch.
func (s *server) showCandidate(name string) candidate {
	s.t.Helper()
	return decode[candidate](s.cli("queue", "candidate", "show", name, "--output"))
}

// outputOf waits for a change to reach a state, and returns what its only check printed.
func (q *queue) outputOf(change, state string) string {
	q.t.Helper()
	return q.server.showCandidate(q.awaitItem(change, state).Candidate.ID).Evidence[0].Output.Text
}

func TestACheckSeesNoneOfTheServersSecrets(t *testing.T) {
	t.Parallel()
	s := start(t, withFlags("--pass-env", "BUILD_CACHE"),
		withEnv("CLOUD_KEY=cloud-key-value", "INTERLOCK_TOKEN=token-value", "PGAPPNAME=postgres-setting", "BUILD_CACHE=shared"))
	q := s.newQueueOn(gittest.NewRemote(t), "env")

	q.propose("feature")

	environment := q.outputOf("feature", "COMPLETED")
	mentions(t, "the environment", environment, "BUILD_CACHE=shared\n", "INTERLOCK_COMMIT="+string(q.remote.Head()))
	omits(t, "the environment", environment, "cloud-key-value", "token-value", "postgres-setting", "INTERLOCK_DATA", s.token, s.databaseURL)
}

// writeMove makes the branch feature, which moves a file and then adds one, and leaves it behind the target.
func writeMove(remote *gittest.Remote) step {
	remote.Commit("main", gittest.Files{"old.txt": "moved\n"})
	remote.Branch("feature", "main", gittest.Files{"old.txt": gittest.Deleted, "new.txt": "moved\n"})
	revision := remote.Commit("feature", gittest.Files{"last step.txt": "last\n"})
	remote.Commit("main", directFiles)
	return step{Change: "feature", Revision: revision}
}

func TestACheckLearnsTheWholeCandidateAndNotItsLastCommit(t *testing.T) {
	t.Parallel()
	const describe = `git rev-parse HEAD; git status --porcelain; echo "$INTERLOCK_BASE"; cat "$INTERLOCK_CHANGES_FILE" "$INTERLOCK_PATHS_FILE"`
	q := start(t).newQueueOn(gittest.NewRemote(t), describe, "--strategy", "rebase")
	change := writeMove(q.remote)
	base := q.remote.Head()

	q.do("add", "feature")

	printed := q.outputOf("feature", "COMPLETED")
	equal(t, "what the check learnt", printed, fmt.Sprintf("%s\n%s\n%s feature\nlast step.txt\nnew.txt\nold.txt\n", q.remote.Head(), base, change.Revision))
}

func TestOutsideCILearnsTheWholeCandidateFromItsBranch(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueWithPolicy(externalPolicy, "--strategy", "rebase")
	change := writeMove(q.remote)
	q.do("add", "feature")
	q.awaitCandidate("feature")

	branch := strings.TrimPrefix(q.remote.Refs(candidateRefs)[0], "refs/heads/")
	shown := s.showCandidate(branch)

	equal(t, "the commit", shown.Commit, q.remote.Ref(branch))
	equal(t, "the base", shown.Base, q.remote.Head())
	equal(t, "the changes", shown.Steps, []step{change})
	equal(t, "the paths", shown.Paths, []string{"last step.txt", "new.txt", "old.txt"})
}

func TestACheckPastItsTimeLimitIsKilledWithItsChildren(t *testing.T) {
	t.Parallel()
	hang := newGate(t)
	q := start(t).newQueueWithPolicy(fmt.Sprintf("checks: [{name: hang, timeout: 1s, command: %q}]", hang.hold(":")))

	q.propose("feature")

	equal(t, "the check", q.awaitItem("feature", "FAILED").Candidate.check("hang").Status, "TIMED_OUT")
	hang.awaitEmpty()
}

func TestOutsideCIThatStartsAndNeverFinishesTimesOut(t *testing.T) {
	t.Parallel()
	q := start(t, withoutPolling).newQueueWithPolicy("checks: [{name: ci, external: true, timeout: 1s}]")
	q.propose("feature")

	q.report(q.awaitCandidate("feature"), "ci", "running")

	equal(t, "the check", q.awaitItem("feature", "FAILED").Candidate.check("ci").Status, "TIMED_OUT")
}

func TestRemovingAChangeKillsItsCheckAndFreesTheRunner(t *testing.T) {
	t.Parallel()
	check := newGate(t)
	q := start(t, withFlags("--runners", "1")).newQueueOn(gittest.NewRemote(t), check.hold(":"))
	q.propose("removed", "next")
	check.awaitArrival()

	equal(t, "whether the removal is pending", isPendingForItem(q.do("remove", "removed")), false)

	check.awaitEmpty()
	equal(t, "the removed change's check", q.wantLanded("next").item("removed").Candidate.check("needs").Status, "CANCELLED")
}

func TestOutputIsBoundedAndOutlivesTheServer(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueOn(gittest.NewRemote(t), "echo first words; yes filler | head -c 6000000; echo last words >&2; exit 3")
	q.propose("feature")
	q.awaitSetAside("feature", "FAILED", "REQUIRED_CHECK_FAILED", "exit status 3")

	s.restart()

	output := q.outputOf("feature", "FAILED")
	equal(t, "whether the output is within 4 MiB", len(output) <= 4<<20, true)
	mentions(t, "the output without its filler", strings.ReplaceAll(output, "filler\n", ""), "first words\n", "last words\n")
}

func TestWithoutARunnerTheQueueSaysSoAndGoesOnOnceThereIsOne(t *testing.T) {
	t.Parallel()
	s := start(t, withFlags("--runners", "0"))
	q := s.newQueue()
	q.propose("feature")
	waiting := q.awaitCandidate("feature")

	mentions(t, "the notices", strings.Join(q.awaitHealth("DEGRADED").Notices, "\n"), "no runner", "--runners")
	mentions(t, "the explanation", q.do("explain", "feature").stdout, "no runner")
	q.tryReport(waiting, "needs", "pass").refused("FAILED_PRECONDITION", "takes no report from outside")

	s.flags = append(s.flags, "--runners", "1")
	s.restart()
	q.wantLandedOnce("VERIFIED")
}

func TestACheckGetsThePinnedSubmoduleOrAnErrorThatNamesIt(t *testing.T) {
	t.Parallel()
	library := gittest.NewRemote(t)
	pinned := library.Commit("main", gittest.Files{"version.txt": "pinned\n"})
	library.Commit("main", gittest.Files{"version.txt": "newer\n"})
	q := start(t).newQueueOn(gittest.NewRemote(t), "cat vendor/library/version.txt")
	modules := fmt.Sprintf("[submodule \"library\"]\n\tpath = vendor/library\n\turl = %s\n", library.Path)
	q.remote.Branch("unpushed", "main", gittest.Files{".gitmodules": modules, "vendor/library": gittest.Submodule(q.branch("elsewhere"))})
	q.remote.Branch("feature", "main", gittest.Files{".gitmodules": modules, "vendor/library": gittest.Submodule(pinned)})

	q.do("add", "unpushed", "feature")

	equal(t, "what the check read", q.outputOf("feature", "COMPLETED"), "pinned\n")
	q.awaitSetAside("unpushed", "BLOCKED", "EVIDENCE_INCOMPLETE", "vendor/library")
}
