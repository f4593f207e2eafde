package forgetest

import (
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
)

// Run checks an adapter against the contract, on a new stage for each case.
func Run(t *testing.T, newStage func(*testing.T) Stage) {
	for name, test := range map[string]func(*testing.T, *Scene){
		"People":            people,
		"Failures":          failures,
		"PullRequests":      pullRequests,
		"Forks":             forks,
		"Reviews":           reviews,
		"Conversation":      conversation,
		"Stacks":            stacks,
		"Feedback":          feedback,
		"Runs":              runs,
		"ManyRuns":          manyRuns,
		"SteeringRuns":      steeringRuns,
		"MergedByOurPush":   mergedByOurPush,
		"MergedByTheForge":  mergedByTheForge,
		"Protection":        protection,
		"ProtectAndRestore": protectAndRestore,
		"Webhooks":          webhooks,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, NewScene(t, newStage(t)))
		})
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func failsWith(t *testing.T, what string, err error, want fault.Code) {
	t.Helper()
	if err == nil || fault.CodeOf(err) != want {
		t.Errorf("%s: got the error %v, want one with the code %s", what, err, want)
	}
}

func people(t *testing.T, s *Scene) {
	repository, err := s.Forge.Repository(t.Context())
	s.must(err)
	if repository.DefaultBranch != Target || repository.Self == "" || len(repository.Lacks) > 0 {
		t.Errorf("got the repository %+v", repository)
	}
	for login, want := range map[string]forge.Role{Owner: forge.Admin, Author: forge.Writer, Visitor: forge.Reader, "nobody-at-all": forge.Stranger} {
		role, err := s.Forge.Role(t.Context(), login)
		s.must(err)
		equal(t, "the role of "+login, role, want)
	}
	team := s.Team(Reviewer, Colleague)
	members, err := s.Forge.Members(t.Context(), team)
	s.must(err)
	equal(t, "the members", slices.Sorted(slices.Values(members)), []string{Colleague, Reviewer})
	members, err = s.Forge.Members(t.Context(), team+"-missing")
	s.must(err)
	equal(t, "the members of a missing team", len(members), 0)
}

// outage answers every request in the forge's place. With no status, it does not answer.
type outage struct {
	status int
	header http.Header
}

func (o outage) RoundTrip(request *http.Request) (*http.Response, error) {
	if o.status == 0 {
		return nil, errors.New("connection refused")
	}
	return &http.Response{StatusCode: o.status, Header: o.header, Body: io.NopCloser(strings.NewReader("not now")), Request: request}, nil
}

func failures(t *testing.T, s *Scene) {
	_, err := s.Forge.PullRequest(t.Context(), 404)
	failsWith(t, "a missing pull request", err, fault.NotFound)

	options := s.Options()
	options.Secret = "not-the-token"
	_, err = s.Connect(options).Repository(t.Context())
	failsWith(t, "a wrong token", err, fault.PermissionDenied)
	if err != nil && strings.Contains(err.Error(), options.Secret) {
		t.Errorf("the error %q holds the secret", err)
	}

	during := func(trouble outage) error {
		options := s.Options()
		options.HTTP = &http.Client{Transport: trouble}
		_, err := s.Connect(options).OpenPullRequests(t.Context())
		return err
	}
	failsWith(t, "no answer", during(outage{}), fault.Unavailable)
	failsWith(t, "a bad gateway", during(outage{http.StatusBadGateway, http.Header{}}), fault.Unavailable)
	asked := time.Now()
	err = during(outage{http.StatusTooManyRequests, http.Header{"Retry-After": {"600"}}})
	if until, throttled := forge.ThrottledUntil(err); !throttled || until.Before(asked.Add(599*time.Second)) {
		t.Errorf("got the error %v, want to be throttled for ten minutes", err)
	}
}
