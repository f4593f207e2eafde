package remote_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/runner/remote"
)

// A runner gives up on InvalidArgument, and waits out Unavailable.
func TestAStrangersAnswerIsAWrongAddressAtFirstAndAnOutageLater(t *testing.T) {
	for _, c := range []struct {
		name   string
		status int
		body   string
		want   fault.Code
	}{
		{"another stranger's answer", http.StatusForbidden, "Forbidden", fault.InvalidArgument},
		{"a poll that ended without a check", http.StatusOK, "{}", fault.Unavailable},
		{"the server's farewell", http.StatusServiceUnavailable, `{"errors": [{"message": "stopping", "extensions": {"code": "UNAVAILABLE"}}]}`, fault.Unavailable},
		{"a proxy that lost its server", http.StatusBadGateway, "Bad Gateway", fault.Unavailable},
	} {
		var answered atomic.Bool
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if answered.Swap(true) {
				http.NotFound(w, r)
				return
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		t.Cleanup(proxy.Close)
		source := remote.Source{Server: &remote.Server{URL: proxy.URL}}
		_, _ = source.Claim(t.Context(), "key")
		if _, err := source.Claim(t.Context(), "key"); fault.CodeOf(err) != c.want {
			t.Errorf("a 404 after %s: got %s, want %s: %v", c.name, fault.CodeOf(err), c.want, err)
		}
	}
}
