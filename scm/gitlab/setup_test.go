package gitlab_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitlab/gitlabtest"
)

func gateOf(t *testing.T, s *forgetest.Scene) forge.Gate {
	t.Helper()
	protection, err := s.Forge.Protection(t.Context(), forgetest.Target)
	must(t, err)
	return protection.Gate
}

func TestAPatternThatLetsOthersInIsReportedAndLeft(t *testing.T) {
	_, s := setup(t, premium)
	s.Protect("t.*", forge.Protection{})
	must(t, s.Forge.Protect(t.Context(), forgetest.Target))
	want(t, "the gate beside another pattern", gateOf(t, s), forge.Gate{WeMayPush: true})
	s.Protect("tr*", forge.Protection{})
	must(t, s.Forge.Protect(t.Context(), forgetest.Target))
	want(t, "the gate", gateOf(t, s), forge.Gate{WeMayPush: true, OthersMayMerge: true})
}

func TestTheFreeTierIsAsTightAsItCanBeUntilDevelopersGetIn(t *testing.T) {
	_, s := setup(t, modest)
	must(t, s.Forge.Protect(t.Context(), forgetest.Target))
	want(t, "only maintainers get in", gateOf(t, s).MaintainersOnly, true)
	s.Protect("*", forge.Protection{})
	want(t, "only maintainers get in beside a pattern for developers", gateOf(t, s).MaintainersOnly, false)
}

// dropping loses the next few requests that would create something.
type dropping struct {
	http.RoundTripper
	left atomic.Int32
}

func (d *dropping) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodPost && d.left.Add(-1) >= 0 {
		return nil, errors.New("connection reset")
	}
	return d.RoundTripper.RoundTrip(request)
}

func TestAFailureWhileReplacingARule(t *testing.T) {
	_, s := setup(t, modest)
	s.Protect(forgetest.Target, forge.Protection{})
	options := s.Options()
	network := &dropping{RoundTripper: options.HTTP.Transport}
	options.HTTP = &http.Client{Transport: network}

	network.left.Store(1)
	if s.Connect(options).Protect(t.Context(), forgetest.Target) == nil {
		t.Error("the failure went unreported")
	}
	want(t, "the gate, put back", gateOf(t, s), forge.Gate{OthersMayMerge: true})
	network.left.Store(2)
	if err := s.Connect(options).Protect(t.Context(), forgetest.Target); err == nil || !strings.Contains(err.Error(), "trunk is left unprotected") {
		t.Errorf("got the error %v, want a warning", err)
	}
}

func TestOtherSettingsAreNotRestored(t *testing.T) {
	_, s := setup(t, premium)
	s.Protect(forgetest.Target, forge.Protection{})
	for _, saved := range []string{`{}`, `[`, `{"branch":"other"}`, `{"branch":"trunk","rule":{"name":"*"}}`} {
		if s.Forge.RestoreSettings(t.Context(), forgetest.Target, []byte(saved)) == nil {
			t.Errorf("%s passed for the branch's settings", saved)
		}
	}
	want(t, "the gate", gateOf(t, s), forge.Gate{OthersMayMerge: true})
}

func TestAPausedWebhookIsMendedAndSignsWithoutSendingItsSecret(t *testing.T) {
	stage, s := setup(t, gitlabtest.Edition{Free: true})
	pull := s.Propose("topic")
	calls := make(chan http.Header, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { calls <- request.Header }))
	defer receiver.Close()
	working := func() []forge.Webhook {
		hooks, err := s.Forge.Webhooks(t.Context())
		must(t, err)
		return hooks
	}
	must(t, s.Forge.SetWebhook(t.Context(), receiver.URL, "secret"))
	stage.PauseWebhooks()
	want(t, "the paused webhook", working(), []forge.Webhook{{URL: receiver.URL}})
	must(t, s.Forge.SetWebhook(t.Context(), receiver.URL, "secret"))
	want(t, "the mended webhook", working(), []forge.Webhook{{URL: receiver.URL, Working: true}})

	s.Comment(forgetest.Author, pull.Number, "/queue")
	header := <-calls
	want(t, "the plain token", header.Get("X-Gitlab-Token"), "")
	if _, err := s.Forge.ReadDelivery(header, []byte(`{"object_kind":"push"}`), "secret"); !errors.Is(err, forge.ErrForgedDelivery) {
		t.Errorf("got the error %v for another body under the signature", err)
	}
	if _, err := s.Forge.ReadDelivery(http.Header{}, nil, ""); !errors.Is(err, forge.ErrForgedDelivery) {
		t.Errorf("got the error %v for no token and no secret", err)
	}
}
