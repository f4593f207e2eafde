package server_test

import (
	"net/http"
	"testing"

	"github.com/coder/websocket"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
)

func TestASocketNeedsATokenInItsHeaderOrItsFirstMessage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const forbidden websocket.StatusCode = 4403
	header := func(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

	byHeader, _ := s.dial(header(s.newToken("by-header", access.Viewer).token))
	check(t, byHeader.initialize(nil))
	for actor, opened := range map[string]*socket{"by-header": byHeader, "by-message": s.newToken("by-message", access.Viewer).openSocket()} {
		equal(t, "the actor", pick[string](opened.subscribe(viewerQuery, nil).next(), "viewer.actor"), actor)
		opened.subscribe(`mutation { deleteSecret(input: {name: "key"}) { name } }`, nil).next().refused("a viewer's mutation", fault.PermissionDenied, actor)
	}

	for what, payload := range map[string]object{"no token": nil, "a wrong token": {"Authorization": "Bearer wrong"}, "a number": {"Authorization": 7}} {
		refused, _ := s.dial(nil)
		equal(t, "the close code for "+what, websocket.CloseStatus(refused.initialize(payload)), forbidden)
	}
	_, status := s.dial(header("wrong"))
	equal(t, "the status for a wrong token in the header", status, http.StatusUnauthorized)
	_, status = s.dial(http.Header{"Origin": {"https://elsewhere.example"}})
	equal(t, "the status for another site's page", status, http.StatusForbidden)

	hasty, _ := s.dial(nil)
	hasty.write(socketMessage{"subscribe", "1", []byte(encode(t, object{"query": viewerQuery}))})
	if message, err := hasty.read(); websocket.CloseStatus(err) == -1 {
		t.Errorf("an operation before connection_init: got %+v and %v, want the socket closed", message, err)
	}
}

func TestAskingForAStreamIsNoWayAroundTheToken(t *testing.T) {
	t.Parallel()
	anonymous := newSite(t).withToken("")
	body := encode(t, object{"query": `{ server { runners } }`})
	anonymous.send(anonymous.streamRequest(body)).unauthenticated("SSE")

	pretender := anonymous.request(http.MethodPost, "/graphql", body)
	pretender.Header.Set("Upgrade", "websocket")
	if answer := anonymous.send(pretender); answer.status < http.StatusBadRequest || answer.code() == "" {
		t.Errorf("a POST with an Upgrade header: got status %d and %s, want a refusal", answer.status, answer.body)
	}
}

func TestARevokedTokenStartsNothingOnItsOpenSocket(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	opened := s.newToken("leaver", access.Admin).openSocket()
	opened.subscribe(viewerQuery, nil).next().ok()
	s.mutate("revokeToken", object{"name": "leaver"}).ok()
	opened.subscribe(viewerQuery, nil).next().refused("a query", fault.Unauthenticated, "revoked")
}

func TestASocketRunsABoundedNumberOfOperationsAtOnce(t *testing.T) {
	t.Parallel()
	const limit = 100
	s := newSite(t)
	s.createQueue("app", externalCheck)
	opened := s.openSocket()
	for range limit + 1 {
		equal(t, "the results of a query, which must give its place back", len(opened.subscribe(viewerQuery, nil).rest()), 1)
	}
	var last stream
	hasRoom := func() bool {
		started := opened.subscribe(trainQuery, nil)
		if started.next().code() != "" {
			return false
		}
		last = started
		return true
	}
	for range limit {
		eventually(t, "a place for a subscription", hasRoom)
	}
	opened.subscribe(trainQuery, nil).next().refused("one too many", fault.ResourceExhausted, "100 operations")
	s.openSocket().subscribe(trainQuery, nil).next().ok()

	last.leave()
	eventually(t, "the place that a subscription left", hasRoom)
}
