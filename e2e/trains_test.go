package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

var withFourRunners = withFlags("--runners", "4")

// wantOnlyTestedHeads requires, by the remote's record and the check's own, that every head which was pushed had passed.
func (q *queue) wantOnlyTestedHeads() {
	q.t.Helper()
	heads := q.pushedHeads()
	equal(q.t, "the last head that was pushed", heads[len(heads)-1], q.remote.Head())
	for _, head := range heads {
		mentions(q.t, "the check's record of passes", readFile(q.t, q.passes), string(head))
	}
}

func TestOfFortyChangesExactlyTheRightOnesLand(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"serial", "speculative", "batch", "hybrid", "adaptive"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			remote := gittest.NewRemote(t)
			remote.Commit("main", gittest.Files{"library.txt": "shared\n"})
			wantFiles, broken, clashing := []string{"README.md"}, []int{3, 4, 17, 38}, []int{11, 14}
			var names []string
			for n := range 40 {
				name := fmt.Sprintf("change-%02d", n)
				files := gittest.Files{name + ".txt": name}
				switch {
				case slices.Contains(broken, n):
					files[name+".needs"] = "nothing.txt\n"
				case n == clashing[0]:
					files["library.txt"] = gittest.Deleted
				case n == clashing[1]:
					files["app.needs"] = "library.txt\n"
				default:
					wantFiles = append(wantFiles, name+".txt")
				}
				remote.Branch(name, "main", files)
				names = append(names, name)
			}
			q := start(t, withFourRunners).newQueueOn(remote, needsCheck, "--mode", mode, "--slots", "4")

			q.do("add", append(names[:20:20], "--risk", "low")...)
			q.do("add", names[20], "--risk", "high")
			q.do("add", names[21:]...)
			// Two waits, since one is short for forty runs in a row on a loaded machine.
			q.awaitItem(names[20], "COMPLETED")
			state := q.settle()

			// Either of the pair may land in the mode that does not keep to the order.
			first, second := state.item(names[clashing[0]]), state.item(names[clashing[1]])
			if mode == "adaptive" && second.State == "COMPLETED" {
				first, second = second, first
				wantFiles = append(wantFiles, "app.needs", "library.txt")
			}
			wantFiles = append(wantFiles, first.Change+".txt")
			equal(t, "the clashing pair", []string{first.State, second.State}, []string{"COMPLETED", "FAILED"})
			for _, n := range broken {
				equal(t, names[n], state.item(names[n]).State, "FAILED")
			}
			equal(t, "the target's files", remote.Paths("main"), slices.Sorted(slices.Values(wantFiles)))
			equal(t, "the health", state.Health, "HEALTHY")
			q.wantOnlyTestedHeads()
			if mode == "speculative" {
				for _, found := range state.Items.Nodes {
					mentions(t, "the check's record of passes", readFile(t, q.passes), string(found.LandedCommit))
				}
			}
		})
	}
}

func TestAStackLandsInOneBatchByEveryStrategy(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, strategy := range []string{"merge", "squash", "rebase", "fast-forward"} {
		q := s.newQueue("--mode", "batch", "--strategy", strategy)
		q.remote.Branch("bottom", "main", gittest.Files{"notes.txt": "one\n"})
		q.remote.Branch("middle", "bottom", gittest.Files{"notes.txt": "two\n"})
		q.remote.Branch("top", "middle", gittest.Files{"notes.txt": "three\n"})

		q.do("add", "top", "bottom", "middle")
		state := q.settle()

		equal(t, "the pushes with "+strategy, len(q.pushedHeads()), 1)
		for change, want := range map[string]string{"bottom": "one", "middle": "two", "top": "three"} {
			equal(t, "what carried "+change, state.item(change).TestedCommit, q.remote.Head())
			mentions(t, "the notes as "+change+" landed", q.remote.File(string(state.item(change).LandedCommit), "notes.txt"), want)
		}
		q.wantOnlyTestedHeads()
	}
}

func TestATrainSurvivesAKillAndLandsWithoutBeingTestedAgain(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueueWithPolicy(externalPolicy, "--mode", "speculative", "--slots", "3")
	q.propose("a", "b", "c")
	a, b, c := q.awaitCandidate("a"), q.awaitItem("b", "SPECULATING").Candidate, q.awaitItem("c", "SPECULATING").Candidate
	q.report(c, "ci", "pass")
	q.report(a, "ci", "pass")
	q.awaitItem("a", "COMPLETED")

	s.kill()
	s.restart()
	q.report(b, "ci", "pass")

	equal(t, "what carried b", q.awaitItem("b", "COMPLETED").TestedCommit, c.Commit)
	equal(t, "b's own commit", q.state().item("b").LandedCommit, b.Commit)
	equal(t, "the pushes", fmt.Sprint(q.pushedHeads()), fmt.Sprint([]string{string(a.Commit), string(c.Commit)}))
}

func TestARedTargetCostsNobodyTheirPlaceAndItsFixLands(t *testing.T) {
	t.Parallel()
	q := start(t, withFourRunners).newQueue("--mode", "speculative", "--slots", "4")
	q.remote.Commit("main", brokenFiles)
	q.propose("a", "b", "c")

	state := q.settle()

	equal(t, "the health", state.Health, "UNHEALTHY")
	equal(t, "the states", []string{state.item("a").State, state.item("b").State, state.item("c").State}, []string{"FAILED", "WAITING", "WAITING"})
	mentions(t, "the explanation", q.do("explain", "c").stdout, "The target is red", "main to pass again")

	q.remote.Branch("fix", "main", gittest.Files{"nothing.txt": "now something\n"})
	q.do("add", "fix")
	q.awaitItem("c", "COMPLETED")
	q.do("retry", "--failed-since", "1h")

	q.awaitItem("a", "COMPLETED")
	equal(t, "the health", q.settle().Health, "HEALTHY")
	q.wantOnlyTestedHeads()
}

func TestAFlakeIsRerunOnTheSameCandidate(t *testing.T) {
	t.Parallel()
	s := start(t)
	failsOnce := fmt.Sprintf("! mkdir '%s/failed-once'", s.dir)
	q := s.createQueue(gittest.NewRemote(t), "retries: {flake: 1}", []string{"--policy", "-", "--mode", "speculative", "--check", "flaky=" + failsOnce})
	q.propose("a")

	landed := q.awaitItem("a", "COMPLETED")

	equal(t, "the attempt of the candidate that landed", landed.Candidate.Attempt, 1)
	mentions(t, "its evidence", s.cli("queue", "candidate", "show", landed.Candidate.ID).stdout, `"FAILED"`, `"PASSED"`, "SUSPECTED_FLAKY")
}

func TestTheSimulatorReadsWorkloadsAndDrawsAChart(t *testing.T) {
	t.Parallel()
	s := start(t)
	const workloads = `{"small": {"changes": 200, "per_hour": 12, "slots": 4, "ci_minutes": 15, "bad": 0.05}}`
	chart := filepath.Join(t.TempDir(), "waits.svg")
	args := []string{"sim", "--workloads", "-", "--seeds", "1", "--policies", "serial,train,adaptive", "--svg", chart}

	figures := decode[map[string]map[string]*struct{ P95 float64 }](s.run(call{args: args, stdin: workloads}).exits(0))["small"]

	equal(t, "what cannot keep up", figures["serial"], nil)
	equal(t, "whether adaptive is between one run and a train", 15 <= figures["adaptive"].P95 && figures["adaptive"].P95 < figures["train"].P95, true)
	mentions(t, "the chart", readFile(t, chart), "<svg", "small", "adaptive")
	s.run(call{args: args, stdin: `{"small": {"slot": 4}}`}).refused("INVALID_ARGUMENT", `no setting "slot"`)
}
