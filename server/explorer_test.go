package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-mq/interlock/internal/browsertest"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const markup = `<img src=x onerror=alert(1)><b>bold</b>`

// explorer is the page, open on a site whose frozen queue has one change with markup for its title.
type explorer struct {
	browsertest.Browser
	t    *testing.T
	site *site
}

func TestTheExplorerInABrowser(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.operate("app", "FROZEN").ok()
	s.remote.Branch("my-branch", "main", gittest.Files{"a.txt": "a"}, gittest.Message(markup))
	s.mutate("enqueue", object{"queue": "app", "changes": []string{"my-branch"}}).ok()

	e := explorer{browsertest.New(t), t, s}
	e.Do(chromedp.Navigate(s.url + "/explorer"))
	e.signsIn()
	e.showsResultsAndErrorsAsText()
	e.browsesTheSchema()
	e.followsASubscriptionUntilStopped()
	e.runsEveryExample()
	e.FitsAPhone()
	e.signsOut()
}

func (e explorer) run(query, variables string) {
	e.t.Helper()
	e.Fill("#variables", variables)
	e.Fill("#query", query)
	e.Do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
}

func (e explorer) signsIn() {
	e.Sees("#reference", "Sign in")
	e.Click("#run")
	e.Sees("#results", "UNAUTHENTICATED")
	e.Fill("#token", "wrong"+kb.Enter)
	e.Sees("#identity", "Not signed in")
	e.Fill("#token", e.site.token+kb.Enter)
	e.Sees("#identity", "Signed in as admin")

	e.Do(chromedp.Reload())
	e.Sees("#identity", "Signed in as admin")
	equal(e.t, "what outlasts the tab", browsertest.Evaluate[int](e.Browser, "localStorage.length + document.cookie.length"), 0)
}

func (e explorer) showsResultsAndErrorsAsText() {
	e.run(`query ($name: String!) { queue(name: $name) { items { nodes { title } } } }`, `{"name": "app"}`)
	e.Sees("#results", `"title": "`+markup+`"`)
	e.Sees("#status", "Done")
	equal(e.t, "the elements made from data", browsertest.Evaluate[int](e.Browser, `document.querySelectorAll("#results :is(img, b)").length`), 0)

	e.run(fmt.Sprintf(`{ simulate(queue: %q, changes: []) { base } }`, markup), "")
	e.Sees("#results", "NOT_FOUND")
	e.Sees("#results", markup)
	e.Sees("#results", "Try: interlock queue list")
	e.Sees("#status", "Failed")

	e.run(`{ __typename }`, `{name}`)
	e.Sees("#results", "the variables are not JSON")
}

func (e explorer) browsesTheSchema() {
	e.Click(`#reference a[href="#Query"]`)
	e.Sees("#reference h3", "Query")
	e.Fill("#search", "head start")
	e.Sees("#reference", "Policy.priorityHeadStartSeconds: Int!")
	e.Do(chromedp.SendKeys(chromedp.CSS(`#reference a[href="#Policy"]`), kb.Enter))
	e.Sees("#reference h3", "Policy")

	for _, name := range []string{"Queue", "EnqueueInput", "ItemState"} {
		browsertest.Evaluate[string](e.Browser, fmt.Sprintf("location.hash = %q", name))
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
			e.Sees("#reference", strings.NewReplacer("`", "", "\n", " ").Replace(description))
		}
	}
}

func (e explorer) followsASubscriptionUntilStopped() {
	began := browsertest.Evaluate[float64](e.Browser, "performance.now()")
	e.run(`subscription { train(queue: "app") { queue { operationalState } } }`, "")
	e.Sees("#results", "FROZEN")
	e.site.operate("app", "PAUSED").ok()
	e.Sees("#results article", "PAUSED")
	e.Click("#stop")
	e.Sees("#status", "Stopped")
	// The browser lists a request only once it has ended.
	ended := fmt.Sprintf(`performance.getEntriesByName(location.origin + "/graphql").some((request) => request.startTime >= %f)`, began)
	eventually(e.t, "the stream to be closed", func() bool { return browsertest.Evaluate[bool](e.Browser, ended) })
}

func (e explorer) runsEveryExample() {
	titles := browsertest.Evaluate[[]string](e.Browser, `[...document.querySelectorAll("#examples option:not([value])")].map((option) => option.text)`)
	if len(titles) == 0 {
		e.t.Fatal("the explorer offers no example")
	}
	for _, title := range titles {
		e.Do(chromedp.SetValue(chromedp.CSS("#examples"), title))
		e.Click("#run")
		eventually(e.t, "a result of "+title, func() bool {
			e.site.toggle("app", 2)
			return browsertest.Evaluate[bool](e.Browser, `document.querySelector("#results").hasChildNodes()`)
		})
		equal(e.t, "the errors of "+title, browsertest.Evaluate[string](e.Browser, `document.querySelector("#results .failure")?.innerText ?? ""`), "")
	}
}

func (e explorer) signsOut() {
	e.Click("#sign-out")
	e.Sees("#reference", "Sign in")
	equal(e.t, "what is left of the session", browsertest.Evaluate[int](e.Browser, `sessionStorage.length + document.querySelector("#results").childElementCount`), 0)
}
