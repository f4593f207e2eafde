package browser_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-mq/interlock/client"
)

func TestFlakesFailuresAndOverridesShowWhereTheyBelong(t *testing.T) {
	s := newSite(t)
	// It fails once for flaky, and always for broken.
	script := fmt.Sprintf(`if [ -e broken.txt ] || mkdir %s; then echo gave way; exit 1; fi`, filepath.Join(t.TempDir(), "once"))
	const policy = `{mode: serial, retries: {flake: 1}, checks: [{name: docs, command: "true", paths: [docs]}]}`
	s.createQueue(client.PolicyInput{File: new(policy), Checks: []client.CheckInput{{Name: "unit", Command: &script}}})
	s.signIn("/queues/app/insights", s.token)
	s.Sees("#waits", "Nothing landed in this period")

	s.push("flaky", "A change that flakes")
	s.push("broken", "A change that fails")
	s.enqueue("flaky")
	landed := s.awaitItem("flaky", client.ItemStateCompleted)
	s.enqueue("broken")
	s.Sees("#failures", "Required check failed")
	s.Sees("#totals", "Landed\n1", "Ejected\n1")
	s.Await(`["Flaky", "Failed"].every((column) => document.querySelector("#flaky [data-label=" + column + "]").innerText === "1")`)
	s.Await(`["solid", "hatched"].every((kind) => [...document.querySelectorAll("#throughput .bars ." + kind)].some((bar) => bar.offsetHeight > 0))`)
	s.FitsAPhone()

	s.open("/queues/app/candidates/" + landed.Candidate.ID)
	s.Sees("#evidence", "Suspected flaky", "Failed", "Passed")
	s.Click("#evidence tbody tr:last-child a")
	s.Sees("#output", "gave way")

	s.open("/queues/app/items/broken")
	s.begin("Override a check of broken")
	s.Fill("dialog [name=reason]", "agreed with the team")
	s.confirm("unit is waived for broken.")
	s.Sees("#explanation", "broken landed")
	s.Click(`.tabs a[href$="/coverage"]`)
	s.Sees("#commits tbody tr", "broken", "Overridden")

	s.Click(`.tabs a[href$="/insights"]`)
	s.begin("Quarantine unit")
	s.confirm("unit is quarantined.")
	s.Sees("#flaky", "Quarantined", "Reinstate")
}

func TestSearchFindsWhatNoPageHasLoaded(t *testing.T) {
	s := newSite(t)
	s.createSerialQueue(outsideCI)
	s.push("oldest", "Mend the Signals")
	s.enqueue("oldest")
	s.report("oldest", client.ReportedStatusPassed)
	s.awaitItem("oldest", client.ItemStateCompleted)
	var later []string
	for number := range 27 {
		later = append(later, fmt.Sprintf("later-%02d", number))
		s.push(later[number], "Another change")
	}
	s.enqueue(later...)

	s.signIn("/queues/app", s.token)
	s.Click("#line [rel=next]")
	s.Sees("#line tbody tr", "26", "later-25")
	search := func(text, want string) {
		t.Helper()
		s.Fill("#quick-search", text+kb.Enter)
		s.Await(`new URLSearchParams(location.search).get("q") === %s`, text)
		s.Sees("#results", want)
	}
	s.Press("/")
	s.Await(`document.activeElement.id === "quick-search"`)
	for _, text := range []string{"lDes", "signals", "landed", string(s.remote.Head()), string(s.remote.Ref("oldest"))[:7]} {
		search(text, "Mend the Signals")
		search("%", "Nothing matches")
	}
	search(string(s.remote.Tree("main"))[:10], "Candidates in app")
	search("later", "later-26")
	s.Click("#results .pager a")
	s.Sees("#results", "later-00")
}
