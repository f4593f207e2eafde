package e2e

import (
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
