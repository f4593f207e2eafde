package outgoing

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
)

var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}

func siteAlone(_ context.Context, name string) (access.Tenant, error) {
	return access.Directory{}.Tenant(name)
}

func postTo(t *testing.T, url string, allowed []netip.Prefix) (status int, asked time.Duration, failure string) {
	c := New(Options{Allowed: allowed, Tenants: siteAlone, Timeout: time.Minute})
	defer c.transports.CloseIdleConnections()
	status, asked, err := c.post(access.DefaultTenant, httptest.NewRequestWithContext(t.Context(), http.MethodPost, url, nil))
	if err != nil {
		failure = c.describe(err)
	}
	return status, asked, failure
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	receiver := httptest.NewServer(handler)
	t.Cleanup(receiver.Close)
	return receiver.URL
}

func TestAPrivateAddressIsRefusedWhenConnecting(t *testing.T) {
	var reached atomic.Int32
	url := serve(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	for _, url := range []string{url, strings.Replace(url, "127.0.0.1", "localhost", 1)} {
		if _, _, failure := postTo(t, url, nil); !strings.Contains(failure, "--allow-webhook-network") || reached.Load() > 0 {
			t.Errorf("%s: got %q, and %d requests arrived", url, failure, reached.Load())
		}
	}
	if status, _, failure := postTo(t, url, loopback); status != http.StatusOK {
		t.Errorf("once allowed: got %d, %q", status, failure)
	}
	if newTransport(nil, access.Tenant{}).Proxy != nil {
		t.Error("a proxy would connect to addresses that nobody has judged")
	}
}

func TestWhatAReceiverAnswersIsBounded(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case "/busy":
			w.Header().Set("Retry-After", "90")
			w.WriteHeader(http.StatusTooManyRequests)
		case "/long-header":
			w.Header().Set("X-Long", strings.Repeat("x", 2*maxAnswerBytes))
		case "/long-body":
			_, _ = w.Write(make([]byte, 2*maxAnswerBytes))
			<-r.Context().Done()
		}
	})
	began := time.Now()
	for path, want := range map[string]int{"/moved": http.StatusTemporaryRedirect, "/long-header": 0, "/long-body": http.StatusOK} {
		if status, _, failure := postTo(t, url+path, loopback); status != want || strings.Contains(failure, path) {
			t.Errorf("%s: got %d, %q, want %d", path, status, failure, want)
		}
	}
	if time.Since(began) >= time.Minute {
		t.Error("a body was read until the time limit")
	}
	if _, asked, _ := postTo(t, url+"/busy", loopback); asked != 90*time.Second {
		t.Errorf("the pause asked for: got %s", asked)
	}
}
