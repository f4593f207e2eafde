package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/server"
)

// visit sends what a browser would: headers, and no token.
func (s *site) visit(method, path, body string, headers ...string) reply {
	s.t.Helper()
	request := s.withToken("").request(method, path, body)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	return s.send(request)
}

// signIn returns the new session's cookie.
func (s *site) signIn(proof object, headers ...string) *http.Cookie {
	s.t.Helper()
	answer := s.visit(http.MethodPost, "/session", encode(s.t, proof), headers...)
	cookie, err := http.ParseSetCookie(answer.header.Get("Set-Cookie"))
	if err != nil || answer.status != http.StatusNoContent {
		s.t.Fatalf("signing in: got status %d and %s, and for the cookie %v", answer.status, answer.body, err)
	}
	return cookie
}

func pair(cookie *http.Cookie) string { return cookie.Name + "=" + cookie.Value }

func (s *site) whoHas(cookie *http.Cookie, headers ...string) reply {
	s.t.Helper()
	return s.visit(http.MethodPost, "/graphql", encode(s.t, object{"query": viewerQuery}), append(headers, "Cookie: "+pair(cookie))...)
}

func TestASessionEndsWithSignOutExpiryOrItsToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token := s.newToken("visitor", access.Viewer).token
	cookie := s.signIn(object{"token": token})
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure || strings.Contains(cookie.Value, token) {
		t.Errorf("the cookie is %s", cookie)
	}
	equal(t, "the actor", pick[string](s.whoHas(cookie).ok(), "viewer.actor"), "visitor")
	behindTLS := s.signIn(object{"token": token}, "Origin: https://ci.example.com", "Sec-Fetch-Site: same-origin")
	equal(t, "whether a page on HTTPS gets a Secure cookie", behindTLS.Secure, true)
	s.whoHas(&http.Cookie{Name: cookie.Name, Value: cookie.Value[1:]}).refused("a damaged cookie", fault.Unauthenticated, "ended")

	opened, _ := s.dial(http.Header{"Cookie": {pair(cookie)}, "Origin": {s.url}})
	check(t, opened.initialize(nil))
	equal(t, "the socket's actor", pick[string](opened.subscribe(viewerQuery, nil).next(), "viewer.actor"), "visitor")
	following := opened.subscribe(`subscription { events(after: "00000000000000000000000000000000") { event } }`, nil)
	s.createQueue("app", externalCheck)
	following.next().ok()
	s.visit(http.MethodDelete, "/session", "", "Cookie: "+pair(cookie))
	s.whoHas(cookie).refused("a cookie that signed out", fault.Unauthenticated, "ended")
	following.rest()

	s.whoHas(behindTLS).ok()
	sql[string](s, "UPDATE sessions SET expires_at = now() RETURNING actor")
	s.whoHas(behindTLS).refused("an expired cookie", fault.Unauthenticated, "ended")

	cookie = s.signIn(object{"token": token})
	s.mutate("revokeToken", object{"name": "visitor"}).ok()
	s.newToken("visitor", access.Admin)
	s.whoHas(cookie).refused("the cookie of a revoked token", fault.Unauthenticated, "revoked")
}

func TestASessionServesOnlyTheServersOwnPages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	cookie := s.signIn(object{"token": s.token})
	sent, proof := "Cookie: "+pair(cookie), encode(t, object{"token": s.token})
	for _, foreign := range []string{"Origin: https://elsewhere.example", "Origin: http://127.0.0.1:1", "Origin: null", "Sec-Fetch-Site: same-site"} {
		for what, answer := range map[string]reply{
			"a query":     s.whoHas(cookie, foreign),
			"a WebSocket": s.visit(http.MethodGet, "/graphql", "", sent, foreign, "Upgrade: websocket", "Connection: Upgrade"),
			"an export":   s.visit(http.MethodGet, "/audit/export", "", sent, foreign),
			"signing in":  s.visit(http.MethodPost, "/session", proof, foreign),
			"signing out": s.visit(http.MethodDelete, "/session", "", sent, foreign),
		} {
			answer.refused(what+" with "+foreign, fault.PermissionDenied, "own pages")
		}
	}
	s.whoHas(cookie, "Origin: "+s.url).ok()
}

func TestTheLinkSignsInOnce(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	config.SignInLink = server.NewSignInLink()
	s := startSite(t, config)
	_, code, _ := strings.Cut(config.SignInLink.At(s.url), "#")
	attempt := func(proof object) reply { return s.visit(http.MethodPost, "/session", encode(t, proof)) }

	attempt(object{}).refused("no proof", fault.InvalidArgument, "token")
	attempt(object{"token": code}).refused("the code as a token", fault.Unauthenticated, "token")
	attempt(object{"code": code + "A"}).refused("a wrong code", fault.Unauthenticated, "link")
	equal(t, "the actor", pick[string](s.whoHas(s.signIn(object{"code": code})).ok(), "viewer.actor"), "admin")
	attempt(object{"code": code}).refused("a used code", fault.Unauthenticated, "has been used")
}
