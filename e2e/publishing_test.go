package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// buildBehindAPush has a train of five built while the push of its first candidate waits in the remote. Later pushes
// run the hook.
func (q *queue) buildBehindAPush(hook string) {
	first := newGate(q.t)
	q.remote.Hook("pre-receive", first.hold("exit 0")+"\n"+hook)
	q.propose("a", "b", "c", "d", "e")
	first.awaitArrival()
	q.await("all five are built", func(s queueState) bool { return len(s.Candidates.Nodes) == 5 })
	first.open()
}

const trainOfFive = externalPolicy + "mode: speculative\nslots: 5\n"

func TestCandidatesThatAreBuiltDuringAPushShareTheNext(t *testing.T) {
	t.Parallel()
	q, counts := start(t).newQueueWithPolicy(trainOfFive), filepath.Join(t.TempDir(), "counts")
	q.buildBehindAPush(fmt.Sprintf(`grep -c ' refs/heads/interlock/' >>'%s'`, counts))
	q.await("all five are offered", func(s queueState) bool {
		return !slices.ContainsFunc(s.Candidates.Nodes, func(c candidate) bool { return c.State != "VALIDATING" })
	})
	equal(t, "the branches of each later push", strings.Fields(readFile(t, counts)), []string{"3", "1"})
	q.remote.RemoveHook("pre-receive")
	q.pass("a", "b", "c", "d", "e")
	q.awaitItem("e", "COMPLETED")
}

func TestAFreezeStopsBranchesThatGoOneByOne(t *testing.T) {
	t.Parallel()
	q, second := start(t).newQueueWithPolicy(trainOfFive), newGate(t)
	q.remote.Git("config", "receive.advertiseAtomic", "false")
	q.buildBehindAPush(second.hold(":"))
	second.awaitArrival()
	q.do("freeze", "--reason", "an audit")
	second.open()
	q.await("the second is on record", func(s queueState) bool { return s.Candidates.Nodes[3].State == "VALIDATING" })
	q.server.stop()
	equal(t, "the candidates' branches", len(strings.Fields(q.remote.Git("for-each-ref", "--format=%(refname)", "refs/heads/interlock/"))), 2)
}
