package web_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/web"
)

// The pages themselves are tested in a browser, in the package browser.

func get(path, etag string) *httptest.ResponseRecorder {
	mux, answer, request := http.NewServeMux(), httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	web.AddDashboard(mux)
	request.Header.Set("If-None-Match", etag)
	mux.ServeHTTP(answer, request)
	return answer
}

func TestTheDashboardIsServedUnderAStrictPolicy(t *testing.T) {
	for path, contentType := range map[string]string{
		"/": "text/html", "/queues/app/items/fix%2Fone": "text/html", "/dashboard/main.js": "text/javascript", "/dashboard/styles/all.css": "text/css",
	} {
		answer := get(path, "")
		if got := answer.Header().Get("Content-Type"); answer.Code != http.StatusOK || !strings.HasPrefix(got, contentType) {
			t.Errorf("%s: got %d with %s, want %s", path, answer.Code, got, contentType)
		}
		if policy := answer.Header().Get("Content-Security-Policy"); !isStrict(policy) {
			t.Errorf("%s: the policy %q admits inline code or another host", path, policy)
		}
	}
	for _, path := range []string{"/absent", "/dashboard/absent.js", "/dashboard/", "/dashboard/styles"} {
		if got := get(path, "").Code; got != http.StatusNotFound {
			t.Errorf("%s: got %d, want 404", path, got)
		}
	}
	if got := get("/dashboard/main.js", get("/dashboard/main.js", "").Header().Get("ETag")).Code; got != http.StatusNotModified {
		t.Errorf("a file that the browser has: got %d, want 304", got)
	}
}

// The types that the dashboard is checked against are those of the installed packages, so the two must be one release.
func TestVendoredLibrariesAreThoseOfThePackages(t *testing.T) {
	for vendored, original := range map[string]string{
		"preact.js": "preact/dist/preact.mjs", "hooks.js": "preact/hooks/dist/hooks.mjs", "preact.LICENSE": "preact/LICENSE",
		"htm.js": "htm/dist/htm.mjs", "htm.LICENSE": "htm/LICENSE",
	} {
		want, err := os.ReadFile("../node_modules/" + original)
		if err != nil {
			t.Fatalf("%v: run make test, or scripts/install-node-packages", err)
		}
		if !bytes.Equal(get("/dashboard/vendor/"+vendored, "").Body.Bytes(), want) {
			t.Errorf("run: cp node_modules/%s web/dashboard/vendor/%s", original, vendored)
		}
	}
}
