package githubtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/scm/forgetest"
)

// witness keeps the failures that would otherwise fail the test.
type witness struct {
	testing.TB
	heard string
}

func (w *witness) Errorf(format string, args ...any) { w.heard += fmt.Sprintf(format, args...) }

func TestTrafficThatDepartsFromTheDescriptionFailsTheTest(t *testing.T) {
	const repo = "/api/v3/repos/acme/widgets"
	w := &witness{TB: t}
	site := New(w, Config{})
	site.setStatus(forgetest.Author, "good", &gh.RepoStatus{Context: new("build")})
	site.checks = []*gh.CheckRun{{ID: site.newID(), HeadSHA: new("enum"), Status: new("finished")}}
	site.statuses["field"] = []*gh.RepoStatus{{Required: new(true)}}

	for _, test := range []struct{ method, path, body, want string }{
		{"GET", repo + "/commits/good/statuses?per_page=5", "", ""},
		{"POST", repo + "/statuses/good", `{"state": "success"}`, ""},
		{"GET", repo + "/nonsense", "", "no such route"},
		{"GET", repo + "/pulls/seven", "", `parameter "pull_number"`},
		{"GET", repo + "/pulls?state=merged", "", `parameter "state"`},
		{"GET", repo + "/pulls?limit=5", "", `"limit" is not described`},
		{"POST", repo + "/statuses/good", `{"state": "passed"}`, "not one of the allowed values"},
		{"POST", repo + "/statuses/good", `{"context": "build"}`, `"state" is missing`},
		{"POST", repo + "/statuses/good", `{"state": "success", "targetUrl": ""}`, "targetUrl: the field is not described"},
		{"POST", repo + "/rulesets", `{"name": "a", "enforcement": "active", "rules": [{"type": "no_force"}]}`, "the request of POST"},
		{"GET", repo + "/commits/enum/check-runs?filter=all", "", "not one of the allowed values"},
		{"GET", repo + "/commits/field/statuses", "", "required: the field is not described"},
		{"POST", "/api/graphql", `{"query": "{ viewer { logon } }"}`, `Cannot query field "logon"`},
	} {
		w.heard = ""
		request := httptest.NewRequest(test.method, test.path, strings.NewReader(test.body))
		request.Header.Set("Authorization", "Bearer "+tokenOf(forgetest.Owner))
		request.Header.Set("Content-Type", jsonType)
		answer := httptest.NewRecorder()
		site.ServeHTTP(answer, request)
		if good := test.want == ""; !strings.Contains(w.heard, test.want) || good != (w.heard == "") || good != (answer.Code < 300) {
			t.Errorf("%s %s %s: got the status %d and the failure %q, want %q", test.method, test.path, test.body, answer.Code, w.heard, test.want)
		}
	}

	cancel, err := describe("POST /repos/{owner}/{repo}/actions/runs/{run_id}/cancel")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := cancel.encodeResponse(http.StatusOK, struct{}{}); err == nil {
		t.Error("a status that the route never answers with was let through")
	}
}
