package browser_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-mq/interlock/client"
)

func TestAChangeTravelsToTheTargetThroughARestart(t *testing.T) {
	s := newSite(t)
	s.createSerialQueue(outsideCI)
	s.signIn("/queues/app", s.token)
	s.Sees("#train", "The line is clear")
	firstHead := string(s.remote.Head())[:8]
	defer s.markDocument()()

	s.push("first", "The first change")
	s.push("second", "The second change")
	s.enqueue("first", "second")
	s.Sees(".carriage", "first", "Testing", "build", "Pending")
	s.Sees("#line tbody tr:nth-child(2)", "second", "Waiting", "ahead")
	s.Sees("#line tbody tr", "first", "the check build")
	s.report("first", client.ReportedStatusRunning)
	s.Sees(".carriage", "Running")
	s.report("first", client.ReportedStatusPassed)
	s.Sees("#landed", "first", "Landed")
	s.Sees(".station", string(s.remote.Head())[:8])
	s.Sees(".carriage", "second", "Testing")

	s.stop()
	s.Sees("#disconnected", "Reconnecting")
	s.Sees(".carriage", "second")
	s.start()
	s.Sees("#connection", "Live")
	s.Lacks("#disconnected")
	s.report("second", client.ReportedStatusPassed)
	s.Sees("#landed", "second")

	// The slider goes back to the queue's start, and returns.
	s.Await(`(document.querySelector("#history").focus(), true)`)
	s.Press(kb.Home)
	s.Sees("#train", "Train as of", firstHead)
	s.Sees("#landed", "Nothing has landed")
	s.Await(`location.search.includes("at=")`)
	s.Lacks("main button[aria-label]")
	s.Press(kb.End)
	s.Sees(".station", string(s.remote.Head())[:8])
	s.Await(`location.search === ""`)
}

func TestEveryPageShowsUsersTextAsText(t *testing.T) {
	s := newSite(t)
	gate := filepath.Join(t.TempDir(), "gate")
	script := `printf '\033[31m%s\033[0m\n' '` + markup + `'; until [ -e ` + gate + ` ]; do sleep 0.05; done; echo the $((1 + 1))nd line`
	s.createSerialQueue(client.CheckInput{Name: markup, Command: &script})
	const branch = "fix/<b>#1%</b>"
	s.push(branch, markup)
	s.enqueue(branch)
	showsText := func(selector string, texts ...string) {
		t.Helper()
		s.Sees(selector, texts...)
		s.Lacks("main img, main b:not(:empty)")
		s.FitsAPhone()
	}

	s.signIn("/", s.token)
	showsText(".card", "app", "Healthy", "In line")
	s.Click(`.top a[href$="/runners"]`)
	showsText("#runners", "1 of 2 slots busy")
	s.Click(".brand")
	s.Click(".card h2 a")
	showsText(".carriage", branch, markup)
	s.Click(".carriage .change")
	showsText("#item-title", markup)
	s.Await(`document.querySelector("#explanation").innerText.startsWith(%s)`, branch)

	// Output comes while the check runs, and then the rest is added to it.
	s.Click("#attempts a")
	showsText("#output pre", markup)
	showsText("#reproduce", "interlock reproduce --candidate "+s.awaitItem(branch, client.ItemStateValidating).Candidate.ID[:12]+" --check '"+markup+"'")
	must(0, os.WriteFile(gate, nil, 0o600))(t)
	s.Await(`document.querySelector("#output pre")?.textContent === %s`, markup+"\nthe 2nd line\n")
	s.Sees("#explanation", "Landed and verified")
	showsText("#details", string(s.remote.Head()), string(s.remote.Tree("main")))

	s.Click(`.tabs a[href$="/submissions"]`)
	showsText("#submissions", branch, "Verified", "same")
	s.Click(`.tabs a[href$="/coverage"]`)
	showsText("#commits", branch, "Verified")
	s.Fill("#lookup input", markup+kb.Enter)
	showsText("#lookup [role=alert]", "commit")
	s.Click(`.tabs a[href*="/audit"]`)
	s.Fill("#events [name=event]", "item.admitted"+kb.Enter)
	s.Await(`document.querySelectorAll("#events details").length === 1`)
	s.Click("#events summary")
	showsText("#events details", markup)

	s.open("/queues/app/items/fix/%3Cb%3E%231%25%3C/b%3E")
	showsText("#timeline", "Landed")
	s.open("/queues/%3Cb%3Eabsent")
	showsText("main", "There is no queue named <b>absent")
	for _, notInThePast := range []string{"2999-01-01T00:00:00Z", "yesterday"} {
		s.open("/queues/app?at=" + notInThePast)
		showsText(".history", "Now")
		s.Sees("#landed", branch)
	}
}
