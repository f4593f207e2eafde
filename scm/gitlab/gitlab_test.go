package gitlab_test

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitlab"
	"github.com/interlock-mq/interlock/scm/gitlab/gitlabtest"
)

var (
	premium = gitlabtest.Edition{}
	// modest is all that premium is not.
	modest = gitlabtest.Edition{Free: true, Old: true, Root: "/gitlab"}
)

func TestContract(t *testing.T) {
	for name, edition := range map[string]gitlabtest.Edition{"Premium": premium, "Modest": modest} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forgetest.Run(t, func(t *testing.T) forgetest.Stage { return gitlabtest.NewStage(t, edition) })
		})
	}
}

func setup(t *testing.T, edition gitlabtest.Edition) (*gitlabtest.Stage, *forgetest.Scene) {
	t.Parallel()
	stage := gitlabtest.NewStage(t, edition)
	return stage, forgetest.NewScene(t, stage)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

func TestDetect(t *testing.T) {
	for _, edition := range []gitlabtest.Edition{premium, modest} {
		options := gitlabtest.NewStage(t, edition).Options()
		want(t, "recognised", gitlab.Detect(t.Context(), options), true)
		options.Secret = "wrong"
		want(t, "recognised with a wrong token", gitlab.Detect(t.Context(), options), true)
	}
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusNotFound} {
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "{}", status) }))
		want(t, "another server is taken for GitLab", gitlab.Detect(t.Context(), scm.Options{URL: other.URL + "/a/b/c", HTTP: other.Client()}), false)
		other.Close()
	}
}

func TestOnlyAProjectsAddressIsTaken(t *testing.T) {
	for _, address := range []string{"https://example.com", "https://example.com/group", "https://example.com/a//b", "https://example.com/a/b/-/merge_requests/1", "%"} {
		if _, err := gitlab.New(scm.Options{URL: address, HTTP: http.DefaultClient}); err == nil || fault.CodeOf(err) != fault.InvalidArgument {
			t.Errorf("%s: got the error %v, want an invalid argument", address, err)
		}
	}
}

// counter counts the requests that it passes on.
type counter struct {
	http.RoundTripper
	sent atomic.Int32
}

func (c *counter) RoundTrip(request *http.Request) (*http.Response, error) {
	c.sent.Add(1)
	return c.RoundTripper.RoundTrip(request)
}

func TestNothingIsSentWhileThrottled(t *testing.T) {
	stage, s := setup(t, premium)
	pull := s.Propose("busy")
	for range 101 {
		s.Comment(forgetest.Author, pull.Number, "More.")
	}
	options := s.Options()
	requests := &counter{RoundTripper: options.HTTP.Transport}
	options.HTTP = &http.Client{Transport: requests}
	adapter := s.Connect(options)

	// That is enough to find the API and to read one page of two.
	stage.Throttle(2)
	for range 2 {
		heard, err := adapter.Conversation(t.Context(), pull)
		if until, throttled := forge.ThrottledUntil(err); !throttled || time.Until(until) < 30*time.Minute || len(heard.Comments) > 0 {
			t.Errorf("got %d comments and the error %v, want none and to be throttled for an hour", len(heard.Comments), err)
		}
	}
	want(t, "the requests sent", requests.sent.Load(), 3)
}

func TestWhatTheTokenLacks(t *testing.T) {
	stage, s := setup(t, premium)
	stage.SetScopes("read_api")
	stage.AddUser(gitlabtest.Bot, 30)
	repository, err := s.Forge.Repository(t.Context())
	must(t, err)
	if lacks := repository.Lacks; len(lacks) != 2 || !strings.Contains(lacks[0], "scope api") || !strings.Contains(lacks[1], "Maintainer") {
		t.Errorf("got %q, want the scope and the role", lacks)
	}
	if _, err := s.Forge.Protection(t.Context(), forgetest.Target); err == nil {
		t.Error("rules that the token cannot read passed for none")
	}
}

func TestRoles(t *testing.T) {
	stage, s := setup(t, premium)
	for level, role := range map[int]forge.Role{0: forge.Stranger, 5: forge.Stranger, 10: forge.Reader, 15: forge.Reader, 30: forge.Writer, 40: forge.Maintainer} {
		stage.AddUser("Someone", level)
		got, err := s.Forge.Role(t.Context(), "someone")
		must(t, err)
		want(t, "the role", got, role)
	}
}
