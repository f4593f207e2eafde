package e2e

import "testing"

type revertLinks struct{ Reverts, RevertedBy item }

func TestBisectionNamesTheItemAndItsRevertMakesTheTargetGreenAgain(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		v := s.newValidated()
		v.enableGreen()
		// While one run is held the landings pass unvalidated, so only the last is found red.
		v.pushHeld()
		v.propose("one", "two", "bad", "three", "four")
		state := v.wantLanded("one", "two", "bad", "three", "four")
		good, culprit, red := state.item("two").LandedCommit, state.item("bad"), state.item("four").LandedCommit
		v.awaitRun(red, "WAITING")
		v.gate.open()

		found := v.awaitPostMerge("the search to end", func(p postMerge) bool {
			return len(p.Breakages.Nodes) > 0 && p.Breakages.Nodes[0].State != "BISECTING"
		}).Breakages.Nodes[0]
		want := breakage{State: "FOUND", Good: good, Bad: culprit.LandedCommit, Runs: found.Runs, Culprit: item{ID: culprit.ID, Change: "bad"}}
		equal(t, "whether halving five commits took two or three runs", found.Runs == 2 || found.Runs == 3, true)
		s.beforeAndAfterAReplay(func() {
			equal(t, "the breakages", v.postMerge().Breakages.Nodes, []breakage{want})
			equal(t, "the last green commit", v.postMerge().LastGreen.Commit, good)
		})

		revert := decode[struct{ Admission admission }](v.do("revert", "bad", "--reason", "it broke main", "--wait")).Admission.Item
		v.wantLanded("one", "two", "bad", "three", "four", revert.Change)
		v.awaitRun(revert.LandedCommit, "GREEN")
		equal(t, "the target's files", v.remote.Paths("main"), []string{"README.md", "four.txt", "hold.txt", "one.txt", "three.txt", "two.txt"})
		want.FixedBy = revert.LandedCommit
		s.beforeAndAfterAReplay(func() {
			equal(t, "the breakages", v.postMerge().Breakages.Nodes, []breakage{want})
			equal(t, "the last green commit", v.postMerge().LastGreen.Commit, v.remote.Head())
			equal(t, "the culprit's links", decode[revertLinks](v.do("explain", "bad")), revertLinks{RevertedBy: item{ID: revert.ID, Change: revert.Change}})
			equal(t, "the revert's links", decode[revertLinks](v.do("explain", revert.ID)), revertLinks{Reverts: want.Culprit})
		})
	})
}
