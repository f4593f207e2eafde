// Package browsertest drives a headless Chromium. Each step waits for what it needs, so none races with a page that redraws.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/sourcegraph/conc"
)

// patience ends a wait that has failed. No passing test comes near it.
const patience = 2 * time.Minute

// Browser is one tab.
type Browser struct {
	t   *testing.T
	tab context.Context
}

// findChromium looks for the same names as scripts/install-dependencies.
func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("Chromium is not on PATH: run make test, or scripts/install-dependencies chromium")
	return ""
}

// New fails the test on any uncaught exception, and on any breach of the content security policy.
func New(t *testing.T) Browser {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findChromium(t)), chromedp.WindowSize(1400, 900), chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	bounded, cancel := context.WithTimeout(context.Background(), 4*patience)
	tab, quit := chromedp.NewContext(bounded, chromedp.WithAllocatorOptions(options...))
	messages := chromedp.Console(tab)
	var listener conc.WaitGroup
	listener.Go(func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Errorf("the browser's console says: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		quit()
		cancel()
		listener.Wait()
	})
	return Browser{t, tab}
}

// Do runs steps.
func (b Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.tab, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Evaluate returns the value of a JavaScript expression.
func Evaluate[T any](b Browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// Await waits until an expression is true. Each %s in it stands for an argument, as a JavaScript string.
func (b Browser) Await(format string, arguments ...string) {
	b.t.Helper()
	quoted := make([]any, len(arguments))
	for i, argument := range arguments {
		encoded, _ := json.Marshal(argument)
		quoted[i] = encoded
	}
	expression := fmt.Sprintf(format, quoted...)
	poll := time.NewTicker(30 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(patience); ; <-poll.C {
		// An error may only mean that the page is between two documents.
		holds, err := chromedp.Run(b.tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s (%v). The page shows:\n%s", expression, err, Evaluate[string](b, "document.body.innerText"))
		}
	}
}

// Sees waits until the first element that a selector finds shows each of some texts.
func (b Browser) Sees(selector string, texts ...string) {
	b.t.Helper()
	b.Await("["+strings.Repeat("%s,", len(texts))+"].every((text) => document.querySelector(%s)?.innerText.includes(text))", append(texts, selector)...)
}

// Lacks waits until a selector finds nothing.
func (b Browser) Lacks(selector string) {
	b.t.Helper()
	b.Await("!document.querySelector(%s)", selector)
}

// Click finds and clicks an element in one turn of the page, so that it cannot be replaced in between.
func (b Browser) Click(selector string) {
	b.t.Helper()
	b.Await("((found) => found?.checkVisibility() && (found.focus(), found.click(), true))(document.querySelector(%s))", selector)
}

// Fill replaces a field's text by typing.
func (b Browser) Fill(selector, text string) {
	b.t.Helper()
	b.Await("((found) => found && (found.value = '', found.focus(), found === document.activeElement))(document.querySelector(%s))", selector)
	b.Press(text)
}

// Choose sets a list or a slider.
func (b Browser) Choose(selector, value string) {
	b.t.Helper()
	b.Await(`((found, value) => found && (found.value = value, found.value === value) &&
		["input", "change"].map((type) => found.dispatchEvent(new Event(type, {bubbles: true}))))(document.querySelector(%s), %s)`, selector, value)
}

// Press types keys into whatever has the focus.
func (b Browser) Press(keys string) {
	b.t.Helper()
	b.Do(chromedp.KeyEvent(keys))
}

// FitsAPhone narrows the window for good, and fails if the page then scrolls sideways.
func (b Browser) FitsAPhone() {
	b.t.Helper()
	const width = 360
	b.Do(chromedp.EmulateViewport(width, 740))
	if got := Evaluate[int](b, "document.documentElement.scrollWidth"); got > width {
		b.t.Errorf("%s is %d pixels wide, on a screen of %d", Evaluate[string](b, "location.href"), got, width)
	}
}
