package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-mq/interlock/client"
)

func TestTheControls(t *testing.T) {
	s := newSite(t)
	s.createSerialQueue(outsideCI)
	s.signIn("/queues/app", s.token)
	s.managesItems()
	s.operatesTheQueue()
	s.closesAnIncident()
	s.changesEnablement()
	s.audits()
}

func (s *site) managesItems() {
	for _, branch := range []string{"one", "two", "three"} {
		s.push(branch, "Change "+branch)
	}
	s.begin("Add changes to app")
	s.Fill("dialog [name=changes]", "absent"+kb.Enter)
	s.Sees("dialog [role=alert]", "absent")
	s.Fill("dialog [name=changes]", "one two three")
	s.confirm("one is queued.")
	s.Sees(".carriage", "one", "Testing")

	s.begin("Prioritize three")
	s.Choose("dialog [name=priority]", "HIGH")
	s.confirm("three now has high priority.")
	s.Sees("#line tbody tr:nth-child(2)", "three", "High")

	s.begin("Hold two")
	s.Fill("dialog [name=reason]", "not yet")
	s.confirm("two is held.")
	s.Sees("#aside", "two", "not yet")
	s.begin("Release two")
	s.confirm("two is released.")
	s.Lacks("#aside")
	for _, change := range []string{"two", "three"} {
		s.begin("Remove " + change)
		s.confirm(change + " is removed.")
		s.awaitItem(change, client.ItemStateCancelled)
	}

	s.report("one", client.ReportedStatusFailed)
	s.Sees("#aside", "one", "Failed")
	s.begin("Retry one")
	s.confirm("one is queued.")
	s.Sees(".carriage", "one", "Testing")
}

func (s *site) operatesTheQueue() {
	// By keyboard alone: the dialog takes the focus, and Escape gives it back.
	s.Await(`(document.querySelector("[aria-label='Pause app']").focus(), true)`)
	s.Press(kb.Enter)
	s.Await(`document.activeElement.name === "reason"`)
	s.Press(kb.Escape)
	s.Lacks("dialog")
	s.Press(kb.Tab + kb.Enter)
	s.Sees("dialog[open] h2", "Drain app")
	s.Press("release day" + kb.Enter)
	s.Sees("#standing", "Draining")
	s.Sees("#notices", "release day")
	s.Lacks("dialog")

	s.begin("Pause app")
	s.confirm("app is paused.")
	s.Sees("#standing", "Paused")

	// A dialog that was opened before someone else's freeze cannot undo it.
	s.begin("Resume app")
	must(s.api.SetOperationalState(s.t.Context(), client.SetOperationalStateInput{Queue: "app", State: client.OperationalStateFrozen}))(s.t)
	s.Sees("#standing", "Frozen")
	s.Click("dialog [type=submit]")
	s.Sees("dialog [role=alert]", "version")
	s.Press(kb.Escape)
	s.Lacks("dialog")

	for _, step := range []struct{ control, outcome, badge string }{{"Resume", "active", "Active"}, {"Freeze", "frozen", "Frozen"}, {"Resume", "active", "Active"}} {
		s.begin(step.control + " app")
		s.confirm("app is " + step.outcome)
		s.Sees("#standing", step.badge)
	}
}

func (s *site) closesAnIncident() {
	s.Click(`.tabs a[href$="/submissions"]`)
	s.remote.Hook("post-receive", `while read old new ref; do [ "$ref" != refs/heads/main ] || git update-ref "$ref" "$old"; done`)
	s.report("one", client.ReportedStatusPassed)
	s.Sees("#incidents", "the target does not show it")
	s.Sees("#submissions", "Failed", "found "+string(s.remote.Head())[:8])
	s.begin("Close incident")
	s.Fill("dialog [name=reason]", "a hook undid it")
	s.confirm("closed")
	s.Sees("#closed-incidents", "a hook undid it")
}

func (s *site) changesEnablement() {
	s.Click(`.tabs a[href$="/coverage"]`)
	s.begin("Enable")
	s.Fill("dialog [name=reason]", "from today")
	s.confirm("is enabled.")
	s.Sees("#enablement li", "Post-merge enabled", "from today")
	s.Fill("#lookup input", string(s.remote.Head())+kb.Enter)
	s.Sees("#lookup", "Post-merge enabled", "version 2")
	s.Sees("#standing", "Post-merge enabled")
	s.begin("Disable")
	s.confirm("is disabled.")
	s.Sees("#standing", "Post-merge disabled")
}

func (s *site) audits() {
	s.open("/audit?queue=app&event=queue.drain_started,item.held")
	s.Sees("#events .events", "item.held", "queue.drain_started")
	s.Await(`fetch(document.querySelector("a[download][href*=csv]").href).then((answer) => answer.text()).then((text) => { window.download = text })`)
	s.Await(`download.includes("release day") && download.includes("not yet") && !download.includes("item.admitted")`)
	s.begin("Replay")
	s.Choose("dialog select", "item_status")
	s.confirm("The replay has started.")
	s.Await(`[...document.querySelectorAll("#projections .badge")].every((badge) => badge.innerText === "Following")`)
}
