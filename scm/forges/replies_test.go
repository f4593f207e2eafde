package forges_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/forges"
)

const secret = "a-secret-token"

// parrot gives every request one of two answers, in a pattern, without a network.
type parrot struct {
	status  int
	bodies  [2][]byte
	pattern uint16
	asked   int
}

func (p *parrot) RoundTrip(request *http.Request) (*http.Response, error) {
	// A list that never ends is cut short, as a time limit would.
	if p.asked++; p.asked > 20 {
		return nil, io.ErrUnexpectedEOF
	}
	body := io.NopCloser(bytes.NewReader(p.bodies[p.pattern>>(p.asked%16)&1]))
	return &http.Response{StatusCode: p.status, Header: http.Header{"Content-Type": {"application/json"}}, Body: body, Request: request}, nil
}

func dropped[T any](_ T, err error) error { return err }

// FuzzReplies holds each adapter to its contract, whatever its forge answers: it does not panic, and any error has a
// code and keeps the secret.
func FuzzReplies(f *testing.F) {
	for _, pair := range [][2]string{
		{`{}`, `[]`}, {`null`, `[null]`}, {`[{}]`, `{}`}, {`<html>`, ``},
		{`{"number": 1, "iid": 1, "head": null, "base": {}, "user": null, "labels": [null], "statuses": [null], "check_runs": [null]}`, `[{"id": 1, "user": null}]`},
	} {
		for _, pattern := range []uint16{0, 0xFFFF, 0xAAAA, 0xFFFC} {
			f.Add(uint16(0), []byte(pair[0]), []byte(pair[1]), pattern)
		}
	}
	f.Add(uint16(203), []byte(`{"message": "rate limit"}`), []byte{}, uint16(0))
	f.Fuzz(func(t *testing.T, status uint16, one, other []byte, pattern uint16) {
		if bytes.Contains(one, []byte(secret)) || bytes.Contains(other, []byte(secret)) {
			return
		}
		answers := &parrot{status: http.StatusOK + int(status%400), bodies: [2][]byte{one, other}, pattern: pattern}
		options := scm.Options{URL: "https://forge.invalid/team/app", Secret: secret, HTTP: &http.Client{Transport: answers}}
		for _, kind := range []forge.Kind{forge.Gitea, forge.GitHub, forge.GitLab} {
			adapter, err := forges.Open(kind, options)
			if err != nil {
				t.Fatal(err)
			}
			for name, call := range calls(t.Context(), adapter, one) {
				answers.asked = 0
				var err error
				if panicked := panics.Try(func() { err = call() }); panicked != nil {
					t.Errorf("%s of %s panicked: %s", name, kind, panicked)
				}
				if _, coded := errors.AsType[*fault.Error](err); err != nil && (!coded || strings.Contains(err.Error(), secret)) {
					t.Errorf("%s of %s failed with %#v", name, kind, err)
				}
			}
		}
	})
}

func calls(ctx context.Context, adapter scm.Forge, body []byte) map[string]func() error {
	const head = "0123456789abcdef0123456789abcdef01234567"
	pull := forge.PullRequest{Number: 1, Head: head, Target: "main", Branch: "topic"}
	rules := forge.Protection{RequestedReviews: true, ResolvedThreads: true, LastPushApproval: true}
	return map[string]func() error{
		"Repository":       func() error { return dropped(adapter.Repository(ctx)) },
		"Role":             func() error { return dropped(adapter.Role(ctx, "someone")) },
		"Members":          func() error { return dropped(adapter.Members(ctx, "team/core")) },
		"OpenPullRequests": func() error { return dropped(adapter.OpenPullRequests(ctx)) },
		"PullRequest":      func() error { return dropped(adapter.PullRequest(ctx, 1)) },
		"Reviews":          func() error { return dropped(adapter.Reviews(ctx, pull, rules)) },
		"Conversation":     func() error { return dropped(adapter.Conversation(ctx, pull)) },
		"Runs":             func() error { return dropped(adapter.Runs(ctx, head)) },
		"Protection":       func() error { return dropped(adapter.Protection(ctx, "main")) },
		"Webhooks":         func() error { return dropped(adapter.Webhooks(ctx)) },
		"ReadDelivery": func() error {
			return dropped(adapter.ReadDelivery(http.Header{"X-Gitlab-Token": {secret}}, body, secret))
		},
	}
}

func TestNoRateLimitIsBelievedToEndInThePastOrAfterHours(t *testing.T) {
	for _, asked := range []string{"-60", "2000000000", "99999999999999999999", "soon"} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", asked)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		t.Cleanup(proxy.Close)
		for _, kind := range []forge.Kind{forge.Gitea, forge.GitHub, forge.GitLab} {
			adapter, err := forges.Open(kind, scm.Options{URL: proxy.URL + "/team/app", Secret: secret, HTTP: proxy.Client()})
			if err != nil {
				t.Fatal(err)
			}
			before := time.Now()
			_, err = adapter.PullRequest(t.Context(), 1)
			if until, throttled := forge.ThrottledUntil(err); !throttled || until.Before(before) || time.Until(until) > 2*time.Hour {
				t.Errorf("%s, asked to retry after %s: got %v", kind, asked, err)
			}
		}
	}
}
