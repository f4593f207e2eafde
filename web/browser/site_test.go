package browser_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/browsertest"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/servertest"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const markup = `<img src=x onerror=alert(1)><b>bold</b>`

// site is a browser, a repository and a server. The server is behind a proxy, under a prefix, which also keeps its
// address through a restart.
type site struct {
	browsertest.Browser
	t       *testing.T
	url     string
	config  server.Config
	backend atomic.Pointer[url.URL]
	remote  *gittest.Remote
	api     *client.Client
	token   string
	stop    func()
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, remote: gittest.NewRemote(t), config: server.Config{
		DataDir: t.TempDir(), Listen: "127.0.0.1:0", DatabaseURL: pgtest.URL(t), Runners: 2, SignInLink: server.NewSignInLink(),
		PollInterval: 250 * time.Millisecond, Logger: slog.New(slog.DiscardHandler),
	}}
	forward := &httputil.ReverseProxy{ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(s.backend.Load())
		r.Out.Host = r.In.Host
	}}
	proxy := httptest.NewServer(http.StripPrefix("/ci/interlock", forward))
	t.Cleanup(proxy.Close)
	s.url = proxy.URL + "/ci/interlock"
	s.start()
	t.Cleanup(func() { s.stop() })
	s.token = must(datadir.Dir(s.config.DataDir).ReadAdminToken())(t)
	s.api = must(client.New(s.url, s.token))(t)
	s.Browser = browsertest.New(t)
	return s
}

func (s *site) start() {
	address, stop := servertest.Start(s.t, s.config)
	s.stop = func() {
		// Another test's server may be given the port next, so nothing more is sent to it.
		s.backend.Store(&url.URL{})
		stop()
	}
	s.backend.Store(must(url.Parse(address))(s.t))
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// outsideCI is a check that waits for the test to report it.
var outsideCI = client.CheckInput{Name: "build", External: true}

func (s *site) createQueue(policy client.PolicyInput) {
	s.t.Helper()
	must(s.api.CreateQueue(s.t.Context(), client.CreateQueueInput{Name: "app", Repo: s.remote.Path, Target: "main", Policy: policy}))(s.t)
}

// createSerialQueue makes a queue that ejects a change at its first failure.
func (s *site) createSerialQueue(check client.CheckInput) {
	s.t.Helper()
	s.createQueue(client.PolicyInput{File: new("{mode: serial, retries: {flake: 0}}"), Checks: []client.CheckInput{check}})
}

// push makes a branch that adds a file of its own.
func (s *site) push(branch, title string) {
	s.t.Helper()
	s.remote.Branch(branch, "main", gittest.Files{branch + ".txt": title}, gittest.Message(title))
}

func (s *site) enqueue(changes ...string) {
	s.t.Helper()
	must(s.api.Enqueue(s.t.Context(), client.EnqueueInput{Queue: "app", Changes: changes}))(s.t)
}

// awaitItem waits until the server has a change in a state.
func (s *site) awaitItem(change string, state client.ItemState) client.Item {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	for train, err := range s.api.Trains(ctx, "app", client.Reconnection{}) {
		moment := client.Moment{Position: must(train, err)(s.t).Position}
		if item := must(s.api.At(moment).Item(ctx, "app", change))(s.t); item.State == state {
			return item
		}
	}
	panic("the train ends only with an error")
}

// report answers for outside CI, once a change is being tested.
func (s *site) report(change string, status client.ReportedStatus) {
	s.t.Helper()
	candidate := s.awaitItem(change, client.ItemStateValidating).Candidate
	input := client.ReportCheckInput{Queue: "app", Commit: candidate.Commit, Ref: &candidate.Branch, Check: outsideCI.Name, Status: status}
	must(s.api.ReportCheck(s.t.Context(), input))(s.t)
}

func (s *site) open(path string) {
	s.t.Helper()
	s.Do(chromedp.Navigate(s.url + path))
}

// signIn opens a page, and signs in on the way to it.
func (s *site) signIn(path, token string) {
	s.t.Helper()
	s.open(path)
	s.Fill("#sign-in input", token+kb.Enter)
	s.Sees("#connection", "Live")
}

// begin opens the dialog of a control.
func (s *site) begin(control string) {
	s.t.Helper()
	s.Click(`main button[aria-label^="` + control + `"]`)
	s.Sees("dialog[open] h2", control)
}

// confirm submits the dialog, and waits for what it did.
func (s *site) confirm(outcome string) {
	s.t.Helper()
	// The message goes away by itself, so it is noted as it comes.
	s.Await(`((toast) => (new MutationObserver(() => { window.told += toast.textContent }).observe(toast, {subtree: true, childList: true, characterData: true}),
		window.told = "told: "))(document.querySelector("#toast"))`)
	s.Click("dialog [type=submit]")
	s.Lacks("dialog")
	s.Await("told.includes(%s)", outcome)
}

// markDocument returns a check that the page has not been loaded again since.
func (s *site) markDocument() (stillThere func()) {
	browsertest.Evaluate[bool](s.Browser, "window.marked = true")
	return func() {
		s.t.Helper()
		if !browsertest.Evaluate[bool](s.Browser, "window.marked === true") {
			s.t.Error("the page was loaded again")
		}
	}
}
