package e2e

import (
	"slices"
	"testing"
)

// These stories are ways in which merge queues have stalled, looped, or pulled a ref from under CI.

const candidateRefs = "refs/heads/interlock/"

func TestAFirstChangeThatCannotLandItsWayHoldsUpNobody(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	q.branch("behind")
	q.remote.Commit("main", directFiles)

	q.do("add", "behind", "--strategy", "fast-forward")
	q.propose("next")

	q.wantLanded("next")
	q.awaitSetAside("behind", "BLOCKED", "STRATEGY_UNSUITABLE", "fast-forward", "behind")
}

func TestAStrategyThatPolicyForbidsIsRefusedAtTheDoor(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy + "allowed_strategies: [squash]")
	q.branch("feature")

	q.try("add", "feature", "--strategy", "rebase").refused("FAILED_PRECONDITION", "does not allow", "squash")

	equal(t, "the items", len(q.state().Items.Nodes), 0)
}

func TestARefusedPushIsReportedInTheRemotesWordsAndTheQueueGoesOn(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	q.remote.Hook("pre-receive", `while read -r _ new ref; do
	if [ "$ref" = refs/heads/main ] && git cat-file -e "$new:forbidden.txt" 2>/dev/null; then
		echo "forbidden.txt is protected" >&2
		exit 1
	fi
done`)

	q.propose("forbidden", "next")

	q.wantLanded("next")
	q.awaitSetAside("forbidden", "BLOCKED", "PUSH_REFUSED", "forbidden.txt is protected")
	q.remote.RemoveHook("pre-receive")
	q.do("retry", "forbidden")
	q.wantLanded("next", "forbidden")
}

func TestARefusedCandidateBranchIsReportedInTheRemotesWords(t *testing.T) {
	t.Parallel()
	q := start(t).newQueue()
	q.remote.Refuse(candidateRefs, "branch names are restricted")

	q.propose("feature")

	q.awaitSetAside("feature", "BLOCKED", "PUSH_REFUSED", "branch names are restricted")
}

func TestEachAttemptHasABranchOfItsOwnThatOutlivesItByTheGracePeriod(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.propose("feature")
	first := q.awaitCandidate("feature")
	q.report(first, "ci", "fail")
	q.do("retry", "feature")
	second := q.awaitNextCandidate("feature", first)
	q.propose("next")
	q.pass("feature")
	live := q.awaitCandidate("next")

	// Housekeeping comes before polling, so it has had its chance once polling has found this.
	q.propose("deleted")
	q.remote.DeleteBranch("deleted")
	q.awaitItem("deleted", "STALE")
	equal(t, "the failed attempt's branch", q.remote.Ref(first.Branch), first.Commit)
	equal(t, "the landed attempt's branch", q.remote.Ref(second.Branch), second.Commit)

	q.setPolicy(externalPolicy + "branch_grace: 1s")
	await(t, "only the branch in use to be left", func() bool {
		return slices.Equal(q.remote.Refs(candidateRefs), []string{"refs/heads/" + live.Branch})
	})
	q.pass("next")
	await(t, "no ref of Interlock's to be left", func() bool { return len(q.remote.Refs(candidateRefs))+len(q.remote.Refs(permitRefs)) == 0 })
}

func TestAChangeThatHasWaitedLongEnoughIsNotOvertakenByUrgentOnes(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueWithPolicy(`checks: [{name: quick, command: "true"}]`)
	q.do("freeze")
	q.propose("ordinary")
	clock := s.newQueueWithPolicy("checks: [{name: ci, external: true, start_timeout: 1s}]")
	clock.propose("tick")
	clock.awaitItem("tick", "BLOCKED")
	q.branch("urgent")
	equal(t, "the urgent change's place with an hour's head start", firstAdmission(q.do("add", "urgent", "--priority", "high")).Item.Position, 1)

	q.setPolicy(`{priority_head_start: 1s, checks: [{name: quick, command: "true"}]}`)
	q.branch("emergency")
	q.do("add", "emergency", "--priority", "emergency")
	q.do("resume")

	q.wantLanded("emergency", "ordinary", "urgent")
}

func TestRequeueingOneFailingRevisionIsStoppedUnderAnyName(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueWithPolicy(`{failure_budget: 2, checks: [{name: unit, command: "false"}]}`)
	q.branch("feature")
	q.remote.SetRef("refs/heads/alias", "feature")
	for range 2 {
		equal(t, "the answer within the budget", firstAdmission(q.try("add", "feature", "--wait").exits(1)).Item.State, "FAILED")
	}
	s.restart()

	for _, name := range []string{"feature", "alias"} {
		refused := firstAdmission(q.try("add", name).exits(1))
		equal(t, "the answer to "+name, refused.Outcome+" "+refused.Reason, "REJECTED FAILURE_BUDGET_SPENT")
		mentions(t, "the refusal", refused.Detail, "push a fix")
	}
	equal(t, "the candidates that CI was spent on", len(q.settle().Candidates.Nodes), 2)
}

func TestAskingAgainAfterASpuriousFailureRequeuesTheSameItem(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.propose("feature")
	q.report(q.awaitCandidate("feature"), "ci", "fail")

	q.do("add", "feature")
	q.pass("feature")

	items := q.wantLanded("feature").Items.Nodes
	equal(t, "the items, failures and requeues", []int{len(items), items[0].Failures, items[0].Requeues}, []int{1, 1, 1})
}
