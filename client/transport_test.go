package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/hosttest"
)

// request is what a stand-in server was sent.
type request struct {
	Variables struct {
		After *string
		Input struct{ IdempotencyKey string }
	}
	authorization string
}

// standIn answers the nth request with the nth handler, and any later one with the last.
type standIn struct {
	*client.Client
	mutex    sync.Mutex
	requests []request
}

func newStandIn(t *testing.T, handlers ...http.HandlerFunc) *standIn {
	t.Helper()
	s := &standIn{}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent := request{authorization: r.Header.Get("Authorization")}
		if err := json.NewDecoder(r.Body).Decode(&sent); r.Method == http.MethodPost && (err != nil || r.URL.Path != "/graphql") {
			t.Errorf("request to %s: %v", r.URL.Path, err)
		}
		s.mutex.Lock()
		handler := handlers[min(len(s.requests), len(handlers)-1)]
		s.requests = append(s.requests, sent)
		s.mutex.Unlock()
		handler(w, r)
	}))
	t.Cleanup(listening.Close)
	var err error
	if s.Client, err = client.New(listening.URL, "secret\n"); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *standIn) received() []request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func wantError(t *testing.T, err error, code client.Code, message string) *client.Error {
	t.Helper()
	got, ok := errors.AsType[*client.Error](err)
	if !ok || got.Code != code || !strings.Contains(got.Message, message) {
		t.Fatalf("got %#v, want %s with %q", err, code, message)
	}
	return got
}

func TestRefusalsAreCodedAndNotResent(t *testing.T) {
	t.Parallel()
	refusal := func(code client.Code) string {
		return `{"errors":[{"message":"no","extensions":{"code":"` + string(code) + `","hint":"ask nicely"}}],"data":null}`
	}
	redirect := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}
	for name, test := range map[string]struct {
		handler       http.HandlerFunc
		code          client.Code
		message, hint string
	}{
		"a GraphQL error":  {answer(200, refusal(client.CodeAborted)), client.CodeAborted, "no", "ask nicely"},
		"the server's 401": {answer(401, refusal(client.CodeUnauthenticated)), client.CodeUnauthenticated, "no", "ask nicely"},
		"the server's 413": {answer(413, refusal(client.CodeResourceExhausted)), client.CodeResourceExhausted, "no", "ask nicely"},
		"the server's 503": {answer(503, refusal(client.CodeUnavailable)), client.CodeUnavailable, "no", "ask nicely"},
		"a proxy's 401":    {answer(401, "<html>"), client.CodeUnauthenticated, "did not accept the token", "proxy"},
		"a proxy's 413":    {answer(413, "<html>"), client.CodeResourceExhausted, "too large", "send less"},
		"a web page":       {answer(200, "<html>"), client.CodeUnavailable, "is not an Interlock server", "port"},
		"another JSON API": {answer(200, `{"ok":true}`), client.CodeUnavailable, "is not an Interlock server", "port"},
		"a missing page":   {answer(404, "not found"), client.CodeUnavailable, "HTTP 404", "path"},
		"a redirect":       {redirect, client.CodeUnavailable, `redirects to "/elsewhere"`, "own URL"},
		"another shape":    {answer(200, `{"data":{"queue":7}}`), client.CodeInternal, "cannot be read", "release"},
		"a missing queue":  {answer(200, `{"data":{"queue":null}}`), client.CodeNotFound, `there is no queue named "app"`, "queue list"},
	} {
		t.Run(name, func(t *testing.T) {
			api := newStandIn(t, test.handler)
			_, err := api.Queue(t.Context(), "app")
			if got := wantError(t, err, test.code, test.message); !strings.Contains(got.Hint, test.hint) {
				t.Errorf("got the hint %q, want %q in it", got.Hint, test.hint)
			}
			if got := api.received(); len(got) != 1 || got[0].authorization != "Bearer secret" {
				t.Errorf("got the requests %+v, want one with the token", got)
			}
		})
	}
}

func TestUnansweredMutationIsResentWithTheSameKey(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, hangUp, answer(502, "Bad Gateway"), answer(200, `{"data":{"enqueue":{"position":"7"}}}`))
	for _, key := range []*string{nil, nil, new("mine")} {
		got, err := api.Enqueue(t.Context(), client.EnqueueInput{Queue: "app", IdempotencyKey: key})
		if err != nil || got.Position != "7" {
			t.Fatalf("got %+v, %v", got, err)
		}
	}
	var keys []string
	for _, sent := range api.received() {
		keys = append(keys, sent.Variables.Input.IdempotencyKey)
	}
	if len(keys) != 5 || keys[0] == "" || keys[1] != keys[0] || keys[2] != keys[0] || keys[3] == keys[0] || keys[4] != "mine" {
		t.Errorf("got the keys %q, want one three times, a fresh one, and the caller's", keys)
	}
}

func TestResendingIsBounded(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, hangUp)
	_, err := api.RemoveItem(t.Context(), client.RemoveItemInput{Queue: "app", Item: "fix"})
	if got := wantError(t, err, client.CodeUnavailable, "may have taken effect"); !got.OutcomeUnknown {
		t.Error("the outcome is said to be known")
	}
	if got := len(api.received()); got != 7 {
		t.Errorf("got %d requests, want 7", got)
	}
}

func TestCreateTokenIsSentOnce(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, hangUp)
	_, err := api.CreateToken(t.Context(), client.CreateTokenInput{Name: "ci", Role: new(client.RoleReporter)})
	if got := wantError(t, err, client.CodeUnavailable, "may have taken effect"); !got.OutcomeUnknown || len(api.received()) != 1 {
		t.Errorf("got %+v after %d requests, want an unknown outcome after one", got, len(api.received()))
	}
}

func TestServerThatIsDownHasDoneNothing(t *testing.T) {
	t.Parallel()
	port, err := hosttest.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	defer port.Release()
	down := "http://" + port.Address.String()
	api, err := client.New(down, "secret")
	if err != nil {
		t.Fatal(err)
	}
	_, err = api.Enqueue(t.Context(), client.EnqueueInput{Queue: "app"})
	if got := wantError(t, err, client.CodeUnavailable, "no answer from the server at "+down); got.OutcomeUnknown || !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("got %+v, want a refused connection with a known outcome", got)
	}
}

func TestContextEndsARequest(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	api := newStandIn(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err := api.Viewer(ctx)
	if got := wantError(t, err, client.CodeCancelled, "cancelled"); got.OutcomeUnknown || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, want a cancelled query", got)
	}

	ctx, cancel = context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, err = api.Viewer(ctx)
	if got := wantError(t, err, client.CodeDeadlineExceeded, "did not answer in time"); !errors.Is(got, context.DeadlineExceeded) {
		t.Errorf("%v does not wrap the context's error", err)
	}
}

func TestPrivateAuthorityNeedsATransport(t *testing.T) {
	t.Parallel()
	private := httptest.NewUnstartedServer(answer(200, `{"data":{"server":{"runners":2}}}`))
	private.Config.ErrorLog = log.New(io.Discard, "", 0)
	private.StartTLS()
	defer private.Close()
	read := func(options ...client.Option) (client.Server, error) {
		api, err := client.New(private.URL, "secret", options...)
		if err != nil {
			t.Fatal(err)
		}
		return api.Server(t.Context())
	}
	_, err := read()
	if got := wantError(t, err, client.CodeUnavailable, "certificate"); !strings.Contains(got.Hint, "authority") {
		t.Errorf("got the hint %q", got.Hint)
	}
	if got, err := read(client.WithTransport(private.Client().Transport)); err != nil || got.Runners != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNewChecksTheURL(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"http://host:1/base", "http://host:1/base/", " HTTP://host:1/base/graphql\n"} {
		if api, err := client.New(url, "secret"); err != nil || api.URL() != "http://host:1/base" {
			t.Errorf("New(%q) = %+v, %v", url, api, err)
		}
	}
	for _, url := range []string{"", "host:7420", "127.0.0.1:7420", "ftp://host", "http://me:hunter2@host", "http://host?token=hunter2"} {
		_, err := client.New(url, "secret")
		if got := wantError(t, err, client.CodeInvalidArgument, "must start with http"); strings.Contains(got.Message, "hunter2") {
			t.Errorf("%q repeats a password", got.Message)
		}
	}
}
