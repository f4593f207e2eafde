package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

type proposal struct {
	State, Detail string
	Head, Base    repo.CommitID
	Evidence      []struct{ Output struct{ Text string } }
}

// newQueueForProposals takes the branches under f/ as proposals. Its checks note what they were run for in a file.
func (s *server) newQueueForProposals(command, more string) (q *queue, ran func() []string) {
	s.t.Helper()
	notes := filepath.Join(s.dir, unique("ran"))
	writeFile(s.t, notes, "")
	note := fmt.Sprintf(`echo "${INTERLOCK_PROPOSAL:-candidate}" >> '%s'`, notes)
	policy := fmt.Sprintf("checks: [{name: test, command: %q}]\nproposals: {branches: [f/*], checks: [{name: lint, command: %q}], %s}", note, note+"; "+command, more)
	return s.newQueueWithPolicy(policy), func() []string { return strings.Fields(readFile(s.t, notes)) }
}

func (q *queue) awaitProposal(change string, head repo.CommitID, state string) (found proposal) {
	q.t.Helper()
	await(q.t, change+" to be "+state, func() bool {
		answer := q.server.run(call{args: []string{"proposal", "show", q.name, change, "--output"}})
		if strings.Contains(answer.stdout+answer.stderr, "NOT_FOUND") {
			return false
		}
		found = decode[proposal](answer)
		return found.State == state && found.Head == head
	})
	return found
}

func (s *server) awaitLanes(want ...string) {
	s.t.Helper()
	await(s.t, fmt.Sprint("the lanes to hold ", want), func() bool {
		var got []string
		for _, request := range decode[[]checkRequest](s.cli("runner", "lanes")) {
			got = append(got, request.Lane+" "+request.Subject)
		}
		return slices.Equal(got, want)
	})
}

func TestARunnerTakesTheLanesInOrderAndEachProposalOnce(t *testing.T) {
	t.Parallel()
	s := start(t, withoutRunners)
	q, ran := s.newQueueForProposals("true", "")
	for _, name := range []string{"f/replaced", "f/old", "f/ready"} {
		q.awaitProposal(name, q.branch(name), "WAITING")
	}
	newer := q.remote.Commit("f/replaced", gittest.Files{"more.txt": "more"})
	q.awaitProposal("f/replaced", newer, "WAITING")
	q.remote.SetRef("refs/heads/f/twin", "f/old")
	q.awaitProposal("f/twin", q.remote.Ref("f/old"), "WAITING")
	s.cli("proposal", "ready", q.name, "f/ready")
	q.propose("a")
	s.awaitLanes("TARGET a", "READY f/ready", "OTHER f/old", "OTHER f/replaced", "OTHER f/twin")

	s.startRunner("only")

	q.awaitProposal("f/twin", q.remote.Ref("f/old"), "PASSED")
	equal(t, "what was run", ran(), []string{"candidate", "f/ready", "f/old", "f/replaced"})
	q.awaitProposal("f/replaced", newer, "PASSED")
}

func TestAProposalsCheckStopsWhenItIsSuperseded(t *testing.T) {
	t.Parallel()
	s, g := start(t, withoutRunners), newGate(t)
	q, _ := s.newQueueForProposals(g.hold("true"), "")
	s.startRunner("only")
	q.awaitProposal("f/a", q.branch("f/a"), "RUNNING")
	g.awaitArrival()

	newer := q.remote.Commit("f/a", gittest.Files{"more.txt": "more"})

	g.awaitEmpty()
	q.awaitProposal("f/a", newer, "PASSED")
}

func TestAProposalsMergeIsMadeAgainInAMirrorThatLacksIt(t *testing.T) {
	t.Parallel()
	s := start(t, withoutRunners)
	q, _ := s.newQueueForProposals("true", "")
	head := q.branch("f/a")
	s.awaitLanes("OTHER f/a")

	s.stop()
	must(t, os.RemoveAll(s.dataPath("git", "mirrors")))
	s.restart()
	s.startRunner("only")

	q.awaitProposal("f/a", head, "PASSED")
}

func TestAdmissionWaitsForAVerdictOnTheHeadMergedWithTheTarget(t *testing.T) {
	t.Parallel()
	s := start(t)
	q, ran := s.newQueueForProposals(needsCheck, "required: true")
	head := q.remote.Branch("needy", "main", brokenFiles)

	mentions(t, "the answer", q.do("add", "needy").stdout, "DEFERRED")

	equal(t, "the item, with the queue at rest", q.settle().item("needy").State, "BLOCKED")
	equal(t, "the output", q.awaitProposal("needy", head, "FAILED").Evidence[0].Output.Text, "nothing.txt is missing\n")
	mentions(t, "the explanation", q.do("explain", "needy").stdout, "the check lint failed")

	mended := q.remote.Commit("main", gittest.Files{"nothing.txt": "something"})
	await(t, "the target's move to be seen", func() bool { return q.state().Head == mended })
	q.do("retry", "needy")

	q.awaitItem("needy", "COMPLETED")
	equal(t, "what it was merged with", q.awaitProposal("needy", head, "PASSED").Base, mended)
	equal(t, "what was run", ran(), []string{"needy", "needy", "candidate"})
}
