package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
)

func TestTheTargetIsValidatedWhoeverMovesItAndChecksLearnTheLastGreen(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		v := s.newValidated("verified_branch: verified/main")
		uncovered := v.remote.Head()
		v.push("first")
		first := v.enableGreen()
		pushed := v.push("pushed")
		v.awaitRun(pushed, "GREEN")
		v.propose("feature")
		landed := v.awaitItem("feature", "COMPLETED").LandedCommit
		v.awaitRun(landed, "GREEN")
		await(t, "the verified branch to follow", func() bool { return v.remote.Ref("verified/main") == landed })
		bad := v.push("bad")
		v.awaitRun(bad, "RED")
		// An older commit that passes again must not take the last green back.
		v.command("validation rerun", string(pushed))
		v.awaitRun(pushed, "GREEN")

		s.beforeAndAfterAReplay(func() {
			v.wantRuns(landed, outcome{first, "GREEN"}, outcome{pushed, "GREEN"}, outcome{landed, "GREEN"}, outcome{bad, "RED"}, outcome{pushed, "GREEN"})
			v.wantBegun([2]repo.CommitID{first, ""}, [2]repo.CommitID{pushed, first}, [2]repo.CommitID{landed, pushed},
				[2]repo.CommitID{bad, landed}, [2]repo.CommitID{pushed, first})
			equal(t, "the verified branch", v.remote.Ref("verified/main"), landed)
			equal(t, "the breakage", v.postMerge().Breakages.Nodes, []breakage{{State: "FOUND", Good: landed, Bad: bad}})
			v.wantCoverage(uncovered, "NOT_COVERED", "")
			v.wantCoverage(landed, "GREEN", landed)
			v.wantCoverage(bad, "RED", bad)
		})
	})
}

func TestANewerHeadSupersedesOneThatWaitsButNotOneThatRuns(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, s *server) {
		v := s.newValidated()
		first := v.enableGreen()
		running := v.pushHeld()
		passedOver := v.push("passed-over")
		v.awaitRun(passedOver, "WAITING")
		newest := v.push("newest")
		v.awaitRun(newest, "WAITING")
		s.beforeAndAfterAReplay(func() {
			v.wantRuns(first, outcome{first, "GREEN"}, outcome{running, "RUNNING"}, outcome{passedOver, "SUPERSEDED"}, outcome{newest, "WAITING"})
			v.wantCoverage(running, "PENDING", running)
			v.wantCoverage(passedOver, "PENDING", "")
		})

		v.gate.open()
		v.awaitRun(newest, "GREEN")
		s.beforeAndAfterAReplay(func() {
			v.wantRuns(newest, outcome{first, "GREEN"}, outcome{running, "GREEN"}, outcome{passedOver, "SUPERSEDED"}, outcome{newest, "GREEN"})
			v.wantBegun([2]repo.CommitID{first, ""}, [2]repo.CommitID{running, first}, [2]repo.CommitID{newest, running})
			v.wantCoverage(passedOver, "COVERED_BY_LATER_RUN", newest)
		})
	})
}

func TestCommitsCoveredBeforeADisableAreStillValidated(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, s *server) {
		v := s.newValidated()
		first := v.enableGreen()
		// A drain keeps the queue from asking for any of these before the disable.
		v.do("drain")
		early, lastCovered, boundary := v.push("early"), v.push("last-covered"), v.push("boundary")
		v.disable(3)
		v.do("resume")
		v.awaitRun(lastCovered, "GREEN")
		v.propose("feature")
		landed := v.awaitItem("feature", "COMPLETED").LandedCommit

		s.beforeAndAfterAReplay(func() {
			v.wantRuns(lastCovered, outcome{first, "GREEN"}, outcome{lastCovered, "GREEN"})
			v.wantCoverage(early, "COVERED_BY_LATER_RUN", lastCovered)
			v.wantCoverage(boundary, "NOT_COVERED", "")
			v.wantCoverage(landed, "NOT_COVERED", "")
		})
	})
}

func TestADrainRefusesRunsAFreezeHoldsThemAndResumingCatchesUp(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, s *server) {
		v := s.newValidated()
		first := v.enableGreen()

		v.do("drain")
		drained := v.push("drained")
		v.awaitHead(drained)
		v.tryCommand("validation rerun", string(first)).refused("FAILED_PRECONDITION", "drained")
		s.beforeAndAfterAReplay(func() {
			v.wantRuns(first, outcome{first, "GREEN"})
			v.wantCoverage(drained, "PENDING", "")
		})
		v.do("resume")
		v.awaitRun(drained, "GREEN")

		v.do("freeze")
		frozen := v.push("frozen")
		v.awaitRun(frozen, "WAITING")
		s.beforeAndAfterAReplay(func() {
			v.settle()
			v.wantRuns(drained, outcome{first, "GREEN"}, outcome{drained, "GREEN"}, outcome{frozen, "WAITING"})
		})
		v.do("resume")
		v.awaitRun(frozen, "GREEN")
	})
}

func TestACancelledRunIsNotRedAndCanBeRepeated(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		v := s.newValidated()
		first := v.enableGreen()
		held := v.pushHeld()

		v.command("validation cancel", strconv.Itoa(v.awaitRun(held, "RUNNING").Attempt), "--reason", "it hangs")
		v.gate.awaitEmpty()
		s.beforeAndAfterAReplay(func() {
			v.wantRuns(first, outcome{first, "GREEN"}, outcome{held, "CANCELLED"})
			v.wantCoverage(held, "PENDING", "")
			equal(t, "the breakages", len(v.postMerge().Breakages.Nodes), 0)
		})

		v.command("validation rerun", v.uri(held))
		equal(t, "the purpose", v.awaitRun(held, "GREEN").Purpose, "RERUN")
		s.beforeAndAfterAReplay(func() {
			v.wantRuns(held, outcome{first, "GREEN"}, outcome{held, "CANCELLED"}, outcome{held, "GREEN"})
		})
	})
}

// awaitOffered returns a commit's running validation, as outside CI finds it on the remote.
func (q *queue) awaitOffered(commit repo.CommitID) candidate {
	q.t.Helper()
	run := q.awaitRun(commit, "RUNNING")
	await(q.t, "the branch "+run.Branch, func() bool { return q.remote.Ref(run.Branch) == commit })
	return candidate{Commit: commit, Branch: run.Branch}
}

func TestOutsideCIValidatesTheTargetAndItsErrorIsNotRed(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueueWithPolicy(externalPolicy + "post_merge: {checks: [{name: soak, external: true}]}")
		head := q.remote.Head()
		q.enable(2)
		errored := q.awaitOffered(head)
		q.server.run(call{args: q.reportCall(errored, "soak", "pass").args, token: s.newToken(unique("other"), "reporter")}).refused("PERMISSION_DENIED")
		q.report(errored, "soak", "error")
		q.awaitRun(head, "INCONCLUSIVE")
		s.beforeAndAfterAReplay(func() {
			q.wantCoverage(head, "PENDING", "")
			equal(t, "the breakages", len(q.postMerge().Breakages.Nodes), 0)
		})

		q.command("validation rerun", string(head))
		repeated := q.awaitOffered(head)
		q.tryReport(errored, "soak", "fail").refused("FAILED_PRECONDITION")
		q.report(repeated, "soak", "pass")
		q.awaitRun(head, "GREEN")
		q.propose("failing")
		q.pass("failing")
		failing := q.remote.Head()
		reported := decode[struct{ Candidate *candidate }](q.tryReport(q.awaitOffered(failing), "soak", "fail").exits(0))
		equal(t, "the candidate that the report was taken for", reported.Candidate, nil)
		q.awaitRun(failing, "RED")

		s.beforeAndAfterAReplay(func() {
			q.wantRuns(head, outcome{head, "INCONCLUSIVE"}, outcome{head, "GREEN"}, outcome{failing, "RED"})
		})
	})
}

func TestACandidatesPassIsReusedOnlyForTheSameCheckAndTreeWherePolicyAllows(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		record := filepath.Join(s.dir, "record")
		check := func(name string) string {
			return fmt.Sprintf("{name: test, command: %q}", fmt.Sprintf(`echo "$INTERLOCK_COMMIT" >> '%s' # %s`, record, name))
		}
		policy := func(postMergeCheck string, reuse bool) string {
			return fmt.Sprintf("checks: [%s]\npost_merge: {checks: [%s], reuse_candidate_evidence: %t}", check("same"), check(postMergeCheck), reuse)
		}
		q := s.newQueueWithPolicy(policy("same", true))
		land := func(change string) repo.CommitID {
			q.propose(change)
			return q.awaitRun(q.awaitItem(change, "COMPLETED").LandedCommit, "GREEN").Commit
		}
		first, reused := q.enableGreen(), land("reused")
		otherTree := q.awaitRun(q.push("other-tree"), "GREEN").Commit
		q.setPolicy(policy("different", true))
		otherCheck := land("other-check")
		q.setPolicy(policy("same", false))
		forbidden := land("forbidden")

		s.beforeAndAfterAReplay(func() {
			equal(t, "the commits that a check ran on", readFile(t, record),
				fmt.Sprintf("%s\n%s\n%s\n%[4]s\n%[4]s\n%[5]s\n%[5]s\n", first, reused, otherTree, otherCheck, forbidden))
			q.wantCoverage(reused, "GREEN", reused)
		})
	})
}

func TestKilledWhileTheTargetIsValidated(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		v := s.newValidated()
		first := v.enableGreen()
		held := v.pushHeld()

		s.kill().awaitGone()
		meanwhile := v.push("meanwhile")
		s.restart()

		v.awaitRun(meanwhile, "GREEN")
		s.beforeAndAfterAReplay(func() {
			v.wantRuns(meanwhile, outcome{first, "GREEN"}, outcome{held, "GREEN"}, outcome{meanwhile, "GREEN"})
			equal(t, "the check's deliveries", v.postMerge().latest(held).Evidence[0].Deliveries, 2)
		})
	})
}
