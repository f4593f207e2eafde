package server_test

import (
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

func TestTheTrainCarriesEveryCandidateWithItsParent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", with(externalCheck, "mode", "SPECULATIVE"))
	s.enqueue("app", "front", "rear")
	rear := s.awaitItem("app", "rear", "SPECULATING")
	s.awaitItem("app", "front", "VALIDATING")

	const selection = `{ commit base expectedHead parent { commit state } steps { inherited landedSince } }`
	type step struct{ Inherited, LandedSince bool }
	picture := s.subscribeOverSSE(`subscription { train(queue: "app") { position queue { slotsInUse } candidates `+selection+` } }`, nil).next()
	front := pick[string](picture, "train.candidates.0.commit")
	equal(t, "the slots in use", pick[int](picture, "train.queue.slotsInUse"), 2)
	equal(t, "the rear's parent", pick[string](picture, "train.candidates.1.parent.commit"), front)
	equal(t, "the rear's steps", pick[[]step](picture, "train.candidates.1.steps"), []step{{Inherited: true}, {}})

	s.report("front", "PASSED")
	s.awaitItem("app", "front", "COMPLETED")
	const query = `query ($at: LogPosition) { queue(name: "app", position: $at) { currentCandidates ` + selection + ` line { nodes { estimatedLandingAt } } } }`
	now := s.ask(query, nil)
	equal(t, "the candidate that is left", pick[string](now, "queue.currentCandidates.0.commit"), rear.Commit)
	equal(t, "its parent's state", pick[string](now, "queue.currentCandidates.0.parent.state"), "LANDED")
	equal(t, "the head that it needs", pick[string](now, "queue.currentCandidates.0.expectedHead"), front)
	equal(t, "its steps", pick[[]step](now, "queue.currentCandidates.0.steps"), []step{{true, true}, {}})
	equal(t, "whether there is an estimate once a run has been timed", pick[*string](now, "queue.line.nodes.0.estimatedLandingAt") != nil, true)

	then := s.ask(query, object{"at": pick[string](picture, "train.position")})
	equal(t, "the parent's state then", pick[string](then, "queue.currentCandidates.1.parent.state"), "VALIDATING")
	equal(t, "the estimate then", pick[*string](then, "queue.line.nodes.0.estimatedLandingAt"), nil)
}

func TestARerunIsFoundByItsBranchAndKeepsWhatItReplaced(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", with(externalCheck, "file", "mode: serial"))
	s.enqueue("app", "change")
	first := s.awaitItem("app", "change", "VALIDATING")
	report := func(branch, status string) reply {
		input := object{"input": object{"queue": "app", "commit": first.Commit, "ref": branch, "check": "ci", "status": status}}
		return s.ask(field{"Mutation", "reportCheck"}.document(input, "{ candidate { branch evidence { rerunBranch } } }"), input)
	}
	rerun := pick[string](report(first.Branch, "ERRORED"), "reportCheck.candidate.evidence.0.rerunBranch")
	eventually(t, "the rerun's branch", func() bool { return string(s.remote.Ref(rerun)) == first.Commit })
	equal(t, "the candidate of a report on the rerun", pick[string](report(rerun, "PASSED"), "reportCheck.candidate.branch"), first.Branch)
	s.awaitItem("app", "change", "COMPLETED")

	type run struct {
		Attempt           int
		Status, Diagnosis string
	}
	const query = `query ($id: String!) { candidate(id: $id) { attempt rerunBranches evidence { ...run } earlierEvidence { ...run } all: evidence(allAttempts: true) { ...run } } }
		fragment run on Evidence { attempt status diagnosis }`
	found := s.ask(query, object{"id": rerun})
	errored, passed := run{1, "ERRORED", "INFRASTRUCTURE"}, run{2, "PASSED", "INFRASTRUCTURE"}
	equal(t, "the candidate's attempt", pick[int](found, "candidate.attempt"), 1)
	equal(t, "its reruns' branches", pick[[]string](found, "candidate.rerunBranches"), []string{rerun})
	equal(t, "the evidence that counts", pick[[]run](found, "candidate.evidence"), []run{passed})
	equal(t, "the evidence that was replaced", pick[[]run](found, "candidate.earlierEvidence"), []run{errored})
	equal(t, "all of the evidence", pick[[]run](found, "candidate.all"), []run{errored, passed})
	equal(t, "the candidate of a branch that it never had", pick[*object](s.ask(query, object{"id": rerun + "0"}), "candidate"), nil)
}

func TestRiskComesFromAChangesOwnPaths(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", with(externalCheck, "file", "risk: {high: [db], low: [docs]}"))
	s.operate("app", "FROZEN").ok()
	s.remote.Commit("main", gittest.Files{"db/schema.sql": "create table users;\n"})
	s.remote.Branch("behind", "main", gittest.Files{"docs/guide.md": "guide"})
	s.remote.Branch("renaming", "main", gittest.Files{"db/schema.sql": gittest.Deleted, "docs/schema.sql": "create table users;\n"})
	s.remote.Branch("mixed", "main", gittest.Files{"docs/notes.md": "notes", "main.go": "package main"})
	s.remote.Commit("main", gittest.Files{"db/later.sql": "later"})

	input := object{"input": object{"queue": "app", "changes": []string{"behind", "renaming", "mixed"}}}
	answer := s.ask(field{"Mutation", "enqueue"}.document(input, "{ admissions { item { risk } } }"), input)
	var risks []string
	for _, admission := range pick[[]struct{ Item struct{ Risk string } }](answer, "enqueue.admissions") {
		risks = append(risks, admission.Item.Risk)
	}
	equal(t, "the risks", risks, []string{"LOW", "HIGH", "NORMAL"})
}

func TestEachCommitOfABatchHasTheLineageOfItsOwnItem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", with(with(externalCheck, "mode", "BATCH"), "strategy", "REBASE"))
	changes := []string{"first", "second", "third"}
	for _, change := range changes {
		s.branch(change)
		s.remote.Commit(change, gittest.Files{change + ".more": change})
	}
	s.mutate("enqueue", object{"queue": "app", "changes": changes}).ok()
	s.report("first", "PASSED")
	tested := s.awaitItem("app", "third", "COMPLETED").Commit

	changeOf := func(beneath string) string {
		commit := s.remote.Git("rev-parse", tested+beneath)
		answer := s.ask(`query ($commit: String!) { lineage(queue: "app", commit: $commit) { item { change } submission { commit } } }`, object{"commit": commit})
		equal(t, "the push of "+beneath, pick[string](answer, "lineage.submission.commit"), tested)
		return pick[string](answer, "lineage.item.change")
	}
	for beneath, want := range map[string]string{"~0": "third", "~1": "third", "~2": "second", "~3": "second", "~4": "first", "~5": "first"} {
		equal(t, "the change of "+beneath, changeOf(beneath), want)
	}

	survivor := s.remote.Git("rev-parse", tested+"~3")
	s.remote.SetRef("refs/heads/main", survivor)
	eventually(t, "the rewrite to be seen", func() bool {
		return pick[string](s.ask(`{ queue(name: "app") { head } }`, nil), "queue.head") == survivor
	})
	equal(t, "the change of a commit whose item was cut in two", changeOf("~3"), "second")
}

func TestAnOpenFreezeWindowHoldsWhatIsReady(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const window = "freeze_windows: [{name: always, from: 2020-01-01, until: 2200-01-01, time_zone: UTC, allow_hotfixes: true}]\nlimits: {batch_size: 5}"
	s.createQueue("app", with(externalCheck, "file", window))
	s.enqueue("app", "change")
	s.report("change", "PASSED")
	s.awaitItem("app", "change", "READY")

	type freeze struct {
		Name, Until   string
		AllowHotfixes bool
	}
	answer := s.ask(`{ queue(name: "app") { openFreezeWindow { name until allowHotfixes } policy { freezeWindows { name until allowHotfixes } limits { batchSize candidates } } } }`, nil)
	equal(t, "the open window", pick[freeze](answer, "queue.openFreezeWindow"), freeze{"always", "2200-01-01T00:00:00Z", true})
	equal(t, "the policy's windows", pick[[]freeze](answer, "queue.policy.freezeWindows"), []freeze{{"always", "2200-01-01", true}})
	equal(t, "a limit that was set, and one that follows the slots", pick[map[string]int](answer, "queue.policy.limits"), map[string]int{"batchSize": 5, "candidates": 8})
	s.mutate("setOperationalState", object{"queue": "app", "state": "FROZEN", "allowHotfixes": true}).refused("hotfixes in a freeze", fault.InvalidArgument, "only a pause")
}

func TestAFailedFullRunShowsItsSuspectsAndItsSampledCheck(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const file = "checks: [{name: ci, external: true}, {name: docs, external: true, paths: [docs]}]\nmode: batch\nslots: 1\nfull_run_every: 1\nlimits: {batch_size: 2}"
	s.createQueue("app", object{"file": file})
	s.operate("app", "FROZEN").ok()
	s.enqueue("app", "first", "second", "bystander")
	s.operate("app", "ACTIVE").ok()
	batch := s.awaitItem("app", "second", "VALIDATING")

	type evidence struct {
		Check   string
		Sampled bool
	}
	found := s.ask(`query ($id: String!) { candidate(id: $id) { evidence { check sampled } } }`, object{"id": batch.Branch})
	equal(t, "the evidence", pick[[]evidence](found, "candidate.evidence"), []evidence{{"ci", false}, {"docs", true}})

	s.report("second", "FAILED")
	type item struct{ Suspicion *float64 }
	line := pick[[]item](s.ask(`{ queue(name: "app") { line { nodes { suspicion } } } }`, nil), "queue.line.nodes")
	for i, suspect := range line[:2] {
		if suspect.Suspicion == nil || *suspect.Suspicion < 0.3 || *suspect.Suspicion > 0.5 {
			t.Errorf("item %d, one of two that failed together, has the suspicion %s", i, queuetest.JSON(t, suspect.Suspicion))
		}
	}
	equal(t, "the suspicion of the change that was in no run", line[2].Suspicion, nil)
}
