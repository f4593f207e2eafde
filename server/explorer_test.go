package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-mq/interlock/internal/gittest"
)

const markup = `<img src=x onerror=alert(1)><b>bold</b>`

// explorer is the page, open on a site whose frozen queue has one change with markup for its title.
type explorer struct {
	browser
	site *site
}

func TestTheExplorerInABrowser(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.operate("app", "FROZEN").ok()
	s.remote.Branch("my-branch", "main", gittest.Files{"a.txt": "a"}, gittest.Message(markup))
	s.mutate("enqueue", object{"queue": "app", "changes": []string{"my-branch"}}).ok()

	e := explorer{newBrowser(t), s}
	e.do(chromedp.Navigate(s.url + "/explorer"))
	e.signsIn()
	e.showsResultsAndErrorsAsText()
	e.browsesTheSchema()
	e.followsASubscriptionUntilStopped()
	e.runsEveryExample()
	e.fitsAPhone()
	e.signsOut()
}

func (e explorer) run(query, variables string) {
	e.t.Helper()
	e.fill("#variables", variables)
	e.fill("#query", query)
	e.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
}

func (e explorer) signsIn() {
	e.sees("#reference", "Sign in")
	e.click("#run")
	e.sees("#results", "UNAUTHENTICATED")
	e.fill("#token", "wrong"+kb.Enter)
	e.sees("#identity", "Not signed in")
	e.fill("#token", e.site.token+kb.Enter)
	e.sees("#identity", "Signed in as admin")

	e.do(chromedp.Reload())
	e.sees("#identity", "Signed in as admin")
	equal(e.t, "what outlasts the tab", evaluate[int](e.browser, "localStorage.length + document.cookie.length"), 0)
}

func (e explorer) showsResultsAndErrorsAsText() {
	e.run(`query ($name: String!) { queue(name: $name) { items { nodes { title } } } }`, `{"name": "app"}`)
	e.sees("#results", `"title": "`+markup+`"`)
	e.sees("#status", "Done")
	equal(e.t, "the elements made from data", evaluate[int](e.browser, `document.querySelectorAll("#results :is(img, b)").length`), 0)

	e.run(fmt.Sprintf(`{ simulate(queue: %q, changes: []) { base } }`, markup), "")
	e.sees("#results", "NOT_FOUND")
	e.sees("#results", markup)
	e.sees("#results", "Try: interlock queue list")
	e.sees("#status", "Failed")

	e.run(`{ __typename }`, `{name}`)
	e.sees("#results", "the variables are not JSON")
}

func (e explorer) browsesTheSchema() {
	e.click(`#reference a[href="#Query"]`)
	e.sees("#reference h3", "Query")
	e.fill("#search", "head start")
	e.sees("#reference", "Policy.priorityHeadStartSeconds: Int!")
	e.do(chromedp.SendKeys(chromedp.CSS(`#reference a[href="#Policy"]`), kb.Enter))
	e.sees("#reference h3", "Policy")

	for _, name := range []string{"Queue", "EnqueueInput", "ItemState"} {
		evaluate[string](e.browser, fmt.Sprintf("location.hash = %q", name))
		definition := schema.Types[name]
		descriptions := []string{definition.Description}
		for _, value := range definition.EnumValues {
			descriptions = append(descriptions, value.Description)
		}
		for _, member := range definition.Fields {
			descriptions = append(descriptions, member.Description)
			for _, argument := range member.Arguments {
				descriptions = append(descriptions, argument.Description)
			}
		}
		for _, description := range descriptions {
			e.sees("#reference", strings.NewReplacer("`", "", "\n", " ").Replace(description))
		}
	}
}

func (e explorer) followsASubscriptionUntilStopped() {
	began := evaluate[float64](e.browser, "performance.now()")
	e.run(`subscription { train(queue: "app") { queue { operationalState } } }`, "")
	e.sees("#results", "FROZEN")
	e.site.operate("app", "PAUSED").ok()
	e.sees("#results article", "PAUSED")
	e.click("#stop")
	e.sees("#status", "Stopped")
	// The browser lists a request only once it has ended.
	ended := fmt.Sprintf(`performance.getEntriesByName(location.origin + "/graphql").some((request) => request.startTime >= %f)`, began)
	eventually(e.t, "the stream to be closed", func() bool { return evaluate[bool](e.browser, ended) })
}

func (e explorer) runsEveryExample() {
	titles := evaluate[[]string](e.browser, `[...document.querySelectorAll("#examples option:not([value])")].map((option) => option.text)`)
	if len(titles) == 0 {
		e.t.Fatal("the explorer offers no example")
	}
	for _, title := range titles {
		e.do(chromedp.SetValue(chromedp.CSS("#examples"), title))
		e.click("#run")
		eventually(e.t, "a result of "+title, func() bool {
			e.site.toggle("app", 2)
			return evaluate[bool](e.browser, `document.querySelector("#results").hasChildNodes()`)
		})
		equal(e.t, "the errors of "+title, evaluate[string](e.browser, `document.querySelector("#results .failure")?.innerText ?? ""`), "")
	}
}

func (e explorer) fitsAPhone() {
	const width = 360
	e.do(chromedp.EmulateViewport(width, 740))
	if got := evaluate[int](e.browser, "document.documentElement.scrollWidth"); got > width {
		e.t.Errorf("the page is %d pixels wide, on a screen of %d", got, width)
	}
}

func (e explorer) signsOut() {
	e.click("#sign-out")
	e.sees("#reference", "Sign in")
	equal(e.t, "what is left of the session", evaluate[int](e.browser, `sessionStorage.length + document.querySelector("#results").childElementCount`), 0)
}
