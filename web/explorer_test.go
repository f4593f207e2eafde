package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/web"
)

// The page itself is tested in a browser, against a real server, in the package server.

func TestExplorerServesItsOwnFilesUnderAStrictPolicy(t *testing.T) {
	for _, c := range []struct {
		method, path  string
		status        int
		header, value string
	}{
		{"GET", "/explorer", http.StatusFound, "Location", "explorer/"},
		{"GET", "/explorer/", http.StatusOK, "Content-Type", "text/html"},
		{"GET", "/explorer/main.js", http.StatusOK, "Content-Type", "text/javascript"},
		{"GET", "/explorer/style.css", http.StatusOK, "Content-Type", "text/css"},
		{"GET", "/explorer/absent.js", http.StatusNotFound, "Content-Type", "text/plain"},
		{"POST", "/explorer/", http.StatusMethodNotAllowed, "Allow", "GET"},
	} {
		answer := httptest.NewRecorder()
		web.Explorer().ServeHTTP(answer, httptest.NewRequest(c.method, c.path, nil))
		if got := answer.Header().Get(c.header); answer.Code != c.status || !strings.HasPrefix(got, c.value) {
			t.Errorf("%s %s: got %d with %s %q, want %d with %q", c.method, c.path, answer.Code, c.header, got, c.status, c.value)
		}
		policy := answer.Header().Get("Content-Security-Policy")
		if !isStrict(policy) {
			t.Errorf("%s %s: the policy %q admits inline code or another host", c.method, c.path, policy)
		}
	}
}

func isStrict(policy string) bool {
	return strings.HasPrefix(policy, "default-src 'none';") && !strings.Contains(policy, "unsafe-") && !strings.ContainsAny(policy, "*:")
}
