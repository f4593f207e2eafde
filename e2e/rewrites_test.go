package e2e

import (
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestCommitsThatSurviveARewriteKeepTheirProof(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueue("--strategy", "rebase")
	q.branch("other")
	q.remote.Branch("feature", "main", gittest.Files{"one.txt": "1\n"})
	q.remote.Commit("feature", gittest.Files{"two.txt": "2\n"})
	q.remote.Commit("feature", gittest.Files{"three.txt": "3\n"})
	q.do("add", "other", "feature", "--wait")

	replaced := q.remote.Amend("main", gittest.Files{"three.txt": "replaced\n"})
	q.await("the rewrite to be recorded", func(state queueState) bool { return state.Head == replaced })

	type audited struct{ Standing string }
	report := decode[struct{ Commits []audited }](s.cli("audit", "report", q.name))
	equal(t, "the standings", report.Commits, []audited{{"BYPASS"}, {"VERIFIED"}, {"VERIFIED"}, {"VERIFIED"}})
	for _, survivor := range []string{"main~1", "main~2"} {
		lineage := decode[struct{ Item struct{ Change string } }](s.cli("audit", "lineage", q.name, string(q.remote.Ref(survivor))))
		equal(t, "the change that landed "+survivor, lineage.Item.Change, "feature")
	}
}

func TestAGreenCommitThatWasPurgedIsNotPushedBackAsTheVerifiedBranch(t *testing.T) {
	t.Parallel()
	const policy = "checks: [{name: test, command: 'true'}]\npost_merge:\n  checks: [{name: smoke, command: 'true'}]\n"
	s := start(t)
	q := s.newQueueWithPolicy(policy)
	q.remote.Commit("main", gittest.Files{"leaked.txt": "leaked\n"})
	s.cli("enablement", "enable", q.name)
	q.settle()
	q.remote.Amend("main", gittest.Files{"leaked.txt": gittest.Deleted})

	q.setPolicy(policy + "  verified_branch: verified\n")

	q.await("the move to be refused", func(state queueState) bool {
		return strings.Contains(strings.Join(state.Notices, "\n"), "main no longer contains it")
	})
	equal(t, "the verified branches", len(q.remote.Refs("refs/heads/verified")), 0)
}
