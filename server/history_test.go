package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// history is a site that has several of everything, and where nothing moves until a test moves it.
type history struct {
	*site
	landed, underTest candidate
	openIncident      string
	// firstGreen is a commit of the queue validated, and waitingRun the attempt of a run there.
	firstGreen repo.CommitID
	waitingRun int
	// receiver is the URL of its webhooks, and firstEvent an id.
	receiver, firstEvent string
}

func newHistory(t *testing.T) *history {
	h := &history{site: newSite(t)}
	h.createAppWithProposals()
	h.enqueue("app", "failed", "landed", "to-override")
	h.report("failed", "FAILED")
	h.report("landed", "PASSED")
	h.report("to-override", "FAILED")
	h.landed = h.awaitItem("app", "landed", "COMPLETED")
	h.bypassAndLoseTwice()
	h.enqueue("app", "held", "to-hold", "to-prioritize", "to-remove")
	h.mutate("holdItem", object{"queue": "app", "item": "held"}).ok()

	h.createQueue("testing", externalCheck)
	h.enqueue("testing", "under-test")
	h.underTest = h.awaitItem("testing", "under-test", "VALIDATING")
	h.breakTwiceAfterMerging()
	h.rewriteAnEnabledTarget()
	h.prepareToBreakGlass()
	h.createQueue("idle", externalCheck)
	h.createQueue("to-archive", externalCheck)
	h.createQueueOfAnotherSite("abroad")

	h.branch("to-enqueue")
	h.remote.SetRef(repo.BranchRef("release"), "main")
	h.newToken("to-revoke", access.Viewer)
	for _, name := range []string{"key", "to-delete"} {
		h.mutate("setSecret", object{"name": name, "value": "a-value"}).ok()
	}
	h.mutate("createTenant", object{"name": "to-set"}).ok()
	h.mutate("setGroup", object{"name": "to-delete", "role": access.Viewer}).ok()
	h.subscribeTwice()
	h.dispatchTwice()
	return h
}

// dispatchTwice leaves the queue piped with the runs 1 and 2, for which there is no runner.
func (h *history) dispatchTwice() {
	const file = "dispatch: true\ninputs: [version]\nschedule: {cron: '0 0 29 2 *', time_zone: UTC}\nlabels: absent\ncommands: make"
	h.remote.Branch("piped", "main", gittest.Files{".interlock/nightly.yml": file})
	h.mutate("createQueue", object{"name": "piped", "repo": h.remote.Path, "target": "piped", "policy": externalCheck}).ok()
	eventually(h.t, "a dispatch", func() bool {
		return h.mutate("dispatchPipeline", object{"queue": "piped", "pipeline": "nightly"}).code() == ""
	})
	h.mutate("dispatchPipeline", object{"queue": "piped", "pipeline": "nightly"}).ok()
}

// prepareToBreakGlass leaves an item that even then cannot move, since its remote is gone.
func (h *history) prepareToBreakGlass() {
	remote := gittest.NewRemote(h.t)
	urgent := &site{caller: h.caller, remote: remote}
	urgent.createQueue("urgent", with(externalCheck, "allowBreakGlass", true))
	urgent.enqueue("urgent", "to-break-glass")
	urgent.awaitItem("urgent", "to-break-glass", "VALIDATING")
	check(h.t, os.Rename(remote.Path, remote.Path+".away"))
	eventually(h.t, "the remote to be missed", func() bool {
		return pick[string](h.ask(`{ queue(name: "urgent") { health } }`, nil), "queue.health") == "UNHEALTHY"
	})
	eventually(h.t, "the repository's watcher to miss it too", func() bool {
		return len(sql[string](h.site, `SELECT type FROM events WHERE type IN ('repository.access_lost', 'mirror.failed')`)) > 0
	})
}

func (h *history) subscribeTwice() {
	receiver := httptest.NewServer(http.NotFoundHandler())
	h.t.Cleanup(receiver.Close)
	h.receiver, h.firstEvent = receiver.URL, pick[string](h.ask(`{ events(first: 1) { nodes { id } } }`, nil), "events.nodes.0.id")
	for _, name := range []string{"hook", "to-delete"} {
		h.mutate("createOutgoingWebhook", object{"name": name, "url": h.receiver, "on": []string{"remote.failed"}}).ok()
	}
}

// bypassAndLoseTwice leaves app frozen, with two bypasses, a closed incident and an open one.
func (h *history) bypassAndLoseTwice() {
	h.enqueue("app", "lost")
	for n := 1; n <= 2; n++ {
		if n > 1 {
			h.mutate("closeIncident", object{"queue": "app", "incident": h.openIncident, "reason": "A mirror lagged."}).ok()
			h.operate("app", "ACTIVE").ok()
		}
		outdated := h.awaitItem("app", "lost", "VALIDATING")
		head := h.remote.Commit("main", gittest.Files{"direct.txt": fmt.Sprint(n)})
		eventually(h.t, "a candidate on the new head", func() bool { return h.awaitItem("app", "lost", "VALIDATING") != outdated })
		h.remote.Hook("post-receive", "git update-ref refs/heads/main "+string(head))
		h.report("lost", "PASSED")
		h.openIncident = h.awaitIncident()
		h.remote.RemoveHook("post-receive")
	}
}

func (h *history) createAppWithProposals() {
	h.branch("to-check")
	h.branch("to-mark")
	h.createQueue("app", with(externalCheck, "file", serially+"\nproposals: {branches: [to-check, to-mark], checks: [{name: docs, command: 'true', paths: docs}]}"))
	eventually(h.t, "two verdicts", func() bool {
		answer := h.ask(`{ queue(name: "app") { proposals { nodes { state } } } }`, nil)
		return fmt.Sprint(pick[[]struct{ State string }](answer, "queue.proposals.nodes")) == "[{PASSED} {PASSED}]"
	})
}

// createQueueOfAnotherSite gives the authority to a replica that is there for just that long.
func (h *history) createQueueOfAnotherSite(name string) {
	h.createQueue(name, externalCheck)
	sql[string](h.site, `INSERT INTO replicas VALUES ('far', 'far', '{"id": "far", "site": "west"}', 'infinity') RETURNING id`)
	h.mutate("setAuthority", object{"queue": name, "site": "west", "reason": "For a while."}).ok()
	sql[string](h.site, `DELETE FROM replicas WHERE id = 'far' RETURNING id`)
	h.ask(`{ replicas { id } }`, nil).ok()
}

func (h *history) createEnabledQueue(name string) {
	h.createQueue(name, with(externalCheck, "postMergeChecks", []object{{"name": "nightly", "external": true}}))
	h.remote.Commit(name, gittest.Files{name + ".txt": "first"})
	h.mutate("setEnablement", object{"queue": name, "state": "ENABLED"}).ok()
}

// breakTwiceAfterMerging leaves the queue validated frozen, with two breakages and a run that waits.
func (h *history) breakTwiceAfterMerging() {
	h.createEnabledQueue("validated")
	h.firstGreen = h.remote.Ref("validated")
	head := h.firstGreen
	for n, status := range []string{"PASSED", "FAILED", "PASSED", "FAILED"} {
		if n > 0 {
			head = h.remote.Commit("validated", gittest.Files{"validated.txt": fmt.Sprint(n)})
		}
		var runs []candidate
		eventually(h.t, "a post-merge run on the remote", func() bool {
			answer := h.ask(`{ queue(name: "validated") { validations(states: [RUNNING]) { nodes { commit branch } } } }`, nil)
			runs = pick[[]candidate](answer, "queue.validations.nodes")
			return len(runs) == 1 && h.remote.Ref(runs[0].Branch) == head
		})
		h.mutate("reportCheck", object{"queue": "validated", "commit": head, "ref": runs[0].Branch, "check": "nightly", "status": status}).ok()
	}
	h.operate("validated", "FROZEN").ok()
	rerun := object{"input": object{"queue": "validated", "commit": head}}
	h.waitingRun = pick[int](h.ask(field{"Mutation", "rerunValidation"}.document(rerun, "{ validation { attempt } }"), rerun), "rerunValidation.validation.attempt")
}

func (h *history) rewriteAnEnabledTarget() {
	h.createEnabledQueue("rewritten")
	h.operate("rewritten", "FROZEN").ok()
	head := h.remote.Amend("rewritten", gittest.Files{"rewritten.txt": "second"})
	eventually(h.t, "the rewrite to be seen", func() bool {
		return pick[repo.CommitID](h.ask(`{ queue(name: "rewritten") { head } }`, nil), "queue.head") == head
	})
}

// arguments make a request for the field that the admin is granted. No two of them bear on each other.
func (h *history) arguments(f field) object {
	h.t.Helper()
	if f.owner == "Mutation" {
		return object{"input": h.input(f.name)}
	}
	arguments := map[string]object{
		"Query.queue":             {"name": "app"},
		"Query.candidate":         {"id": h.landed.Commit},
		"Query.simulate":          {"queue": "app", "changes": []string{"to-enqueue"}},
		"Query.lineage":           {"queue": "app", "commit": h.landed.Commit},
		"Query.auditReport":       {"queue": "app"},
		"Query.queueStatus":       {"queue": "app"},
		"Query.queueStatuses":     {"queue": "app", "changeUris": []string{h.landed.Commit}},
		"Query.outgoingWebhook":   {"name": "hook"},
		"Query.webhookDeliveries": {"name": "hook"},
		"Query.pipelines":         {"queue": "piped"},
		"Query.pipelineRuns":      {"queue": "piped"},
		"Query.pipelineRun":       {"queue": "piped", "number": 1},
		"Queue.validation":        {"attempt": 1},
		"Queue.proposal":          {"change": "to-check"},
		"Queue.item":              {"id": "landed"},
		"Subscription.train":      {"queue": "app"},
	}[f.String()]
	if arguments == nil {
		return object{}
	}
	return arguments
}

func (h *history) input(mutation string) object {
	h.t.Helper()
	input, known := map[string]object{
		"createQueue":         {"name": "release", "repo": h.remote.Path, "target": "release", "policy": externalCheck},
		"fixForge":            {"queue": "idle"},
		"archiveQueue":        {"queue": "to-archive"},
		"setCredential":       {"queue": "idle", "credential": "key"},
		"setPolicy":           {"queue": "idle", "policy": object{"strategy": "SQUASH"}},
		"setOperationalState": {"queue": "idle", "state": "PAUSED"},
		"closeIncident":       {"queue": "app", "incident": h.openIncident, "reason": "The mirror lagged again."},
		"enqueue":             {"queue": "app", "changes": []string{"to-enqueue"}},
		"retryItem":           {"queue": "app", "item": "failed"},
		"removeItem":          {"queue": "app", "item": "to-remove"},
		"holdItem":            {"queue": "app", "item": "to-hold"},
		"releaseItem":         {"queue": "app", "item": "held"},
		"prioritizeItem":      {"queue": "app", "item": "to-prioritize", "priority": "HIGH"},
		"reportCheck":         {"queue": "testing", "commit": h.underTest.Commit, "check": "ci", "status": "RUNNING"},
		"overrideCheck":       {"queue": "app", "item": "to-override", "check": "ci", "reason": "The check is wrong."},
		"checkProposal":       {"queue": "app", "change": "to-check"},
		"markProposal":        {"queue": "app", "change": "to-mark", "ready": true},
		"setAuthority":        {"queue": "abroad", "site": "default", "reason": "It is back."},
		"setEnablement":       {"queue": "app", "state": "ENABLED"},
		"restartLineage":      {"queue": "rewritten", "reason": "A large file was purged."},
		"rerunValidation":     {"queue": "validated", "commit": h.firstGreen},
		"cancelValidation":    {"queue": "validated", "attempt": h.waitingRun},
		"revertItem":          {"queue": "app", "item": "landed"},
		"createToken":         {"name": "new", "role": "VIEWER"},
		"revokeToken":         {"name": "to-revoke"},
		"setSecret":           {"name": "new", "value": "a-value"},
		"deleteSecret":        {"name": "to-delete"},
		"replayProjections":   {},

		// Without a key, each dispatch is another run.
		"dispatchPipeline": {"queue": "piped", "pipeline": "nightly", "idempotencyKey": "once"},
		"setSchedule":      {"queue": "piped", "pipeline": "nightly", "enabled": true},
		"releaseRun":       {"queue": "piped", "number": 1},
		"cancelRun":        {"queue": "piped", "number": 2},

		"breakGlass":      {"queue": "urgent", "item": "to-break-glass", "reason": "CI is down."},
		"createTenant":    {"name": "new"},
		"setTenant":       {"name": "to-set", "lend": []string{"runners"}},
		"setGroup":        {"name": "new", "role": "VIEWER"},
		"deleteGroup":     {"name": "to-delete"},
		"rotateSecretKey": {},

		"createOutgoingWebhook": {"name": "new", "url": h.receiver},
		"setOutgoingWebhook":    {"name": "hook", "url": h.receiver + "/moved"},
		"deleteOutgoingWebhook": {"name": "to-delete"},
		"pingOutgoingWebhook":   {"name": "hook"},
		"redeliverEvent":        {"name": "hook", "eventId": h.firstEvent},
	}[mutation]
	if !known {
		h.t.Fatalf("history.input has no request for the mutation %s", mutation)
	}
	return input
}
