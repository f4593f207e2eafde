package github_test

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
)

func newScene(t *testing.T, config githubtest.Config) (*githubtest.Site, *forgetest.Scene) {
	t.Parallel()
	site := githubtest.New(t, config)
	return site, forgetest.NewScene(t, site)
}

// inProcess hands every request to a handler, whatever its host. With no network, it works on synctest's clock.
type inProcess http.HandlerFunc

func (serve inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, arrived := httptest.NewRecorder(), request.Clone(request.Context())
	if arrived.Body == nil {
		arrived.Body = http.NoBody
	}
	serve(answer, arrived)
	response := answer.Result()
	response.Request = request
	return response, nil
}

func answeredBy(options scm.Options, serve http.HandlerFunc) scm.Options {
	options.HTTP = &http.Client{Transport: inProcess(serve)}
	return options
}

func accessOf(site *githubtest.Site) (access githubtest.Access) {
	site.WithAccess(func(now *githubtest.Access) { access = *now })
	return access
}

// must is used as: must(call())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		succeeds(t, err)
		return value
	}
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failsWith(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if err == nil || fault.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %s with %q", err, code, words)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
