package forge_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// gate stands between the server and the forge.
type gate struct {
	t     *testing.T
	url   string
	forge atomic.Pointer[url.URL]
	// intercept, unless nil, sees each request to the API first, and reports whether it has answered it.
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newGate(t *testing.T) *gate {
	g := &gate{t: t}
	forward := &httputil.ReverseProxy{ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(g.forge.Load()) }}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := g.intercept.Load(); intercept == nil || !strings.HasPrefix(r.URL.Path, "/api/") || !(*intercept)(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	g.url = front.URL
	return g
}

// before returns a repository's address by way of the gate.
func (g *gate) before(repository string) string {
	address := must(url.Parse(repository))(g.t)
	g.forge.Store(&url.URL{Scheme: address.Scheme, Host: address.Host})
	return g.url + address.Path
}

// hold keeps the requests for a path waiting until they are released.
func (g *gate) hold(suffix string) (reached func() bool, release func()) {
	return g.holdWhen(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, suffix) })
}

func (g *gate) holdWhen(held func(*http.Request) bool) (reached func() bool, release func()) {
	var arrived atomic.Bool
	released := make(chan struct{})
	g.intercept.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		if held(r) {
			arrived.Store(true)
			<-released
		}
		return false
	}))
	release = sync.OnceFunc(func() { close(released) })
	g.t.Cleanup(release)
	return arrived.Load, release
}

// fail answers the requests whose paths end in a suffix with a status, until mend is called.
func (g *gate) fail(suffix string, status int) (mend func()) {
	g.intercept.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, suffix) {
			return false
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(status)
		return true
	}))
	return func() { g.intercept.Store(nil) }
}
