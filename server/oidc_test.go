package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/oidctest"
	"github.com/interlock-mq/interlock/server"
)

func newSiteWithProvider(t *testing.T) (*site, *oidctest.Provider) {
	provider, config := oidctest.Start(t), newConfig(t)
	config.OIDC = server.OIDC{Issuer: provider.URL, ClientID: oidctest.ClientID, ClientSecret: oidctest.ClientSecret}
	s := startSite(t, config)
	s.mutate("setGroup", object{"name": "staff", "role": access.Viewer}).ok()
	return s, provider
}

func member(groups any) oidctest.Claims {
	return oidctest.Claims{"email": "dev@example.com", "email_verified": true, "groups": groups}
}

// browser keeps cookies, and follows redirects.
type browser struct {
	*site
	*http.Client
}

func (s *site) newBrowser() browser {
	jar, err := cookiejar.New(nil)
	check(s.t, err)
	return browser{s, &http.Client{Jar: jar}}
}

// open returns the last answer's body and address.
func (b browser) open(address string) (body string, at *url.URL) {
	b.t.Helper()
	response, err := b.Get(address)
	check(b.t, err)
	defer response.Body.Close() //nolint:errcheck // It is only read.
	content, err := io.ReadAll(response.Body)
	check(b.t, err)
	return string(content), response.Request.URL
}

func (b browser) viewer() reply {
	body, _ := b.open(b.url + "/graphql?query=" + url.QueryEscape(`{ viewer { actor tenant role grants { queue role } } }`))
	return parseReply(b.t, []byte(body))
}

func (b browser) wantRefused(what, words string) {
	b.t.Helper()
	if told, _ := b.open(b.url + "/session"); !strings.Contains(told, words) || b.viewer().code() != fault.Unauthenticated {
		b.t.Errorf("%s: was told %s and is %s, want a refusal with %q", what, told, b.viewer().body, words)
	}
}

func TestPeopleHaveTheRolesOfTheirGroupsAsThoseChange(t *testing.T) {
	t.Parallel()
	s, provider := newSiteWithProvider(t)
	s.createQueue("app", externalCheck)
	s.mutate("setGroup", object{"name": "/On call", "grants": []object{{"queue": "app", "role": access.Operator}}}).ok()
	provider.Vouch(member([]string{"staff", "/On call", "chess club"}))
	b := s.newBrowser()
	_, at := b.open(s.url + "/oidc?return=" + url.QueryEscape("queues/app?at=1"))
	equal(t, "the page afterwards", at.String(), s.url+"/queues/app?at=1")
	equal(t, "the viewer", string(b.viewer().Data),
		`{"viewer":{"actor":"oidc:dev@example.com","tenant":"default","role":"VIEWER","grants":[{"queue":"app","role":"OPERATOR"}]}}`)
	equal(t, "whether an unmapped group is in the log", strings.Contains(fmt.Sprint(sql[string](s, "SELECT convert_from(data, 'UTF8') FROM events")), "chess"), false)

	opened, _ := s.dial(http.Header{"Cookie": {pair(b.Jar.Cookies(at)[0])}, "Origin": {s.url}})
	check(t, opened.initialize(nil))
	trains := opened.subscribe(trainQuery, nil)
	trains.next().ok()
	s.mutate("deleteGroup", object{"name": "/On call"}).ok()
	trains.next().refused("a subscription under the old roles", fault.Unavailable, "have changed")
	opened.subscribe(`mutation { setOperationalState(input: {queue: "app", state: PAUSED}) { pending } }`, nil).next().
		refused("a pause on the same socket", fault.PermissionDenied, "merge_queue.pause")
	s.mutate("deleteGroup", object{"name": "staff"}).ok()
	b.viewer().refused("with no group left", fault.Unauthenticated, "no group")

	s.mutate("setGroup", object{"name": "staff", "role": access.Viewer}).ok()
	b.viewer().ok()
	s.mutate("revokeToken", object{"name": "oidc:dev@example.com"}).ok()
	b.viewer().refused("once revoked", fault.Unauthenticated, "revoked")

	provider.Vouch(oidctest.Claims{"email": "boss@example.com", "email_verified": false, "groups": "staff"})
	_, at = b.open(s.url + "/oidc?return=" + url.QueryEscape(provider.URL+"/elsewhere"))
	equal(t, "the page after another site's was asked for", at.String(), s.url+"/elsewhere")
	equal(t, "the actor of an unverified address", pick[string](b.viewer(), "viewer.actor"), "oidc:subject-1")
}

func TestAPersonWithRolesInSeveralTenantsChooses(t *testing.T) {
	t.Parallel()
	s, provider := newSiteWithProvider(t)
	s.newTenant("acme").mutate("setGroup", object{"name": "staff", "role": access.Admin}).ok()
	s.newTenant("other")
	provider.Vouch(member([]string{"staff"}))
	b := s.newBrowser()
	b.open(s.url + "/oidc")
	b.wantRefused("with a choice", `"tenants":["default","acme"]`)
	for _, tenant := range []string{"other", "absent"} {
		b.open(s.url + "/oidc?tenant=" + tenant)
		b.wantRefused(tenant, "no group of dev@example.com has a role here")
	}
	b.open(s.url + "/oidc?tenant=acme")
	equal(t, "the viewer", string(b.viewer().Data), `{"viewer":{"actor":"oidc:dev@example.com","tenant":"acme","role":"ADMIN","grants":[]}}`)
}

func TestOnlyASoundAnswerOfTheProviderSignsIn(t *testing.T) {
	t.Parallel()
	s, provider := newSiteWithProvider(t)
	attempt := func(what, words string) {
		b := s.newBrowser()
		s.storesNothing(what, func() { b.open(s.url + "/oidc") })
		b.wantRefused(what, words)
	}
	attempt("a refusal", "access_denied")
	provider.Vouch(member([]string{"Staff"}))
	attempt("no group with a role", "named 1 group")
	for claim, value := range (object{"iss": s.url, "aud": "another-client", "exp": time.Now().Add(-time.Hour).Unix(), "nonce": "another"}) {
		provider.Vouch(with(member("staff"), claim, value))
		attempt("a wrong "+claim, "could not be verified")
	}

	// An answer counts only in the browser that asked for it.
	provider.Vouch(member("staff"))
	begin := func() (browser, string) {
		b, callback := s.newBrowser(), ""
		b.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
			if callback = next.URL.String(); strings.Contains(next.URL.Path, "callback") {
				return http.ErrUseLastResponse
			}
			return nil
		}
		b.open(s.url + "/oidc")
		b.CheckRedirect = nil
		return b, callback
	}
	first, answer := begin()
	second, _ := begin()
	for _, other := range []browser{second, s.newBrowser()} {
		other.open(answer)
		other.wantRefused("another browser's answer", "not begun in this browser")
	}
	first.open(strings.Replace(answer, "code=", "code=x", 1))
	first.wantRefused("an unknown code", "could not be verified")
	equal(t, "whether the client's secret was logged", strings.Contains(s.logged(), oidctest.ClientSecret), false)

	provider.SignWithAnotherKey()
	attempt("another key", "could not be verified")
}
