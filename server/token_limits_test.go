package server_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

func TestExpiryEndsATokensSubscriptionsAndSessions(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, s *site, subscribe subscriber) {
		// This is long enough to subscribe in on a loaded machine.
		brief := s.tokenWith(object{"name": "brief", "role": access.Viewer, "expiresAt": time.Now().Add(15 * time.Second)})
		cookie, trains := s.signIn(object{"token": brief.token}), subscribe(brief, trainQuery, nil)
		trains.next().ok()
		trains.next().refused("the subscription", fault.Unauthenticated, "expired")
		brief.ask(viewerQuery, nil).unauthenticated("the token")
		equal(t, "the session's answer", s.whoHas(cookie).code(), fault.Unauthenticated)
		equal(t, "the tokens listed", len(pick[[]object](s.ask(`{ tokens { name } }`, nil), "tokens")), 1)
		s.newToken("brief", access.Viewer)
	})
}

func TestEachTokenHasItsOwnRateLimit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	slow := s.tokenWith(object{"name": "slow", "role": access.Admin, "requestsPerMinute": 1})
	socket := slow.openSocket()
	slow.ask(viewerQuery, nil).ok()
	refusal := slow.ask(viewerQuery, nil)
	refusal.refused("a second request", fault.ResourceExhausted, "slow is over its rate limit of 1 request a minute")
	if refusal.status != http.StatusTooManyRequests || refusal.header.Get("Retry-After") == "" {
		t.Errorf("got status %d and headers %v", refusal.status, refusal.header)
	}
	socket.subscribe(viewerQuery, nil).next().refused("an operation on a socket", fault.ResourceExhausted, "rate limit")
	slow.visitRoute("GET /audit/export").refused("an export", fault.ResourceExhausted, "rate limit")
	equal(t, "the status of a heartbeat", slow.visitRoute("POST "+work.RenewPath).status, http.StatusGone)

	acme := s.newTenant("acme")
	namesake := acme.tokenWith(object{"name": "slow", "role": access.Viewer, "requestsPerMinute": 1000})
	s.setQuota("acme", access.RequestsPerMinute, 1)
	equal(t, "the limit under the tenant's", pick[int](namesake.ask(`{ viewer { requestsPerMinute } }`, nil), "viewer.requestsPerMinute"), 1)
	namesake.ask(viewerQuery, nil).refused("beyond the tenant's quota", fault.ResourceExhausted, "rate limit")
	acme.ask(viewerQuery, nil).ok()
}
