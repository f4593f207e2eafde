package server_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"
)

// browser is one tab of a headless Chromium.
type browser struct {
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

// newBrowser fails the test on any uncaught exception, and on any breach of the content security policy.
func newBrowser(t *testing.T) browser {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findChromium(t)), chromedp.WindowSize(1400, 900), chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	bounded, cancel := context.WithTimeout(context.Background(), 3*patience)
	tab, quit := chromedp.NewContext(bounded, chromedp.WithAllocatorOptions(options...))
	messages, heard := chromedp.Console(tab), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Errorf("the browser's console says: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		quit()
		cancel()
		<-heard
	})
	return browser{t, tab}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.tab, steps...))
}

func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[T](expression))
	check(b.t, err)
	return value
}

func (b browser) click(selector chromedp.CSS) {
	b.t.Helper()
	b.do(chromedp.Click(selector))
}

// fill replaces a field's text by typing.
func (b browser) fill(selector chromedp.CSS, text string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("document.querySelector(%q).value = ''", selector)), chromedp.SendKeys(selector, text))
}

// sees waits until an element shows a text.
func (b browser) sees(selector chromedp.CSS, text string) {
	b.t.Helper()
	shown := fmt.Sprintf("(document.querySelector(%q)?.innerText ?? '')", selector)
	wait := chromedp.Poll[bool](fmt.Sprintf("%s.includes(%s)", shown, encode(b.t, text)), chromedp.WithPollingTimeout(patience))
	if _, err := chromedp.Run(b.tab, wait); err != nil {
		b.t.Fatalf("%s shows %q, want %q: %v", selector, evaluate[string](b, shown), text, err)
	}
}
