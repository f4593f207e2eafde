package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestWhatIsOldIsPrunedAndLandingsStayProvable(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueOn(gittest.NewRemote(t), "echo printed; "+needsCheck)
	for _, name := range []string{"removed", "failed"} {
		q.remote.Branch(name, "main", brokenFiles)
	}
	q.propose("first")
	q.do("add", "removed")
	q.awaitItem("removed", "FAILED")
	q.do("remove", "removed")
	q.propose("second")
	q.do("add", "failed")
	before := q.settle()
	strays := []string{"refs/heads/interlock/" + q.name + "/0123456789ab-77", "refs/interlock/permits/" + q.name + "/0123456789ab-77-9"}
	for _, ref := range slices.Concat(strays, []string{"refs/heads/interlock/" + q.name + "/mine", "refs/heads/interlock/other/0123456789ab-77"}) {
		q.remote.SetRef(ref, "main")
	}
	refs := len(q.remote.Refs("refs/"))

	s.flags = append(s.flags, "--keep-output", "1s", "--keep-finished", "1s", "--keep-stray-refs", "1s", "--keep-mirrors", "1s")
	s.restart()
	after := q.await("the old to be pruned", func(state queueState) bool { return state.item("removed").ID == "" && len(state.Candidates.Nodes) == 3 })
	equal(t, "the item that may yet be retried", after.item("failed"), before.item("failed"))
	await(t, "the strays to go", func() bool {
		return !strings.Contains(strings.Join(q.remote.Refs("refs/"), " "), q.name+"/0123456789ab")
	})
	equal(t, "the refs that are left", len(q.remote.Refs("refs/")), refs-len(strays))
	await(t, "the output to go", func() bool {
		return strings.Contains(s.cli("queue", "candidate", "show", after.item("first").Candidate.ID, "--output").stdout, "no longer kept")
	})
	mentions(t, "the lineage", s.cli("audit", "lineage", q.name, string(after.item("first").LandedCommit)).stdout, "PASSED")

	await(t, "the mirror to be collected", func() bool { return strings.Contains(s.serverLog(), `"mirrorsCollected":1`) })
	q.propose("third")
	q.wantLanded("first", "second", "third")
	omits(t, "the server's log", s.serverLog(), "was pruned, and it will be tried again")
}
