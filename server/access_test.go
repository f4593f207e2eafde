package server_test

import (
	"encoding/hex"
	"net/http"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
)

const viewerQuery = `{ viewer { actor role permissions } }`

func (r reply) unauthenticated(what string) {
	r.t.Helper()
	r.refused(what, fault.Unauthenticated, "token")
	if r.status != http.StatusUnauthorized || r.header.Get("WWW-Authenticate") != "Bearer" || r.Data != nil {
		r.t.Errorf("%s: got status %d, headers %v and %s, want a challenge and no data", what, r.status, r.header, r.body)
	}
}

func TestOnlyATokenInForceIsLetIn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	revoked := s.newToken("leaver", access.Admin)
	equal(t, "the actor", pick[string](revoked.ask(viewerQuery, nil), "viewer.actor"), "leaver")
	s.mutate("revokeToken", object{"name": "leaver"}).ok()

	send := func(authorization string) reply {
		request := s.request(http.MethodPost, "/graphql", encode(t, object{"query": viewerQuery}))
		request.Header.Set("Authorization", authorization)
		return s.send(request)
	}
	for what, authorization := range map[string]string{
		"an empty header":   "",
		"an empty token":    "Bearer ",
		"another scheme":    "Basic " + s.token,
		"no scheme":         s.token,
		"a shortened token": "Bearer " + s.token[:len(s.token)-1],
		"the token's hash":  "Bearer " + access.HashToken(s.token),
		"a revoked token":   "Bearer " + revoked.token,
	} {
		send(authorization).unauthenticated(what)
	}
	send("bearer " + s.token).ok()

	anonymous := s.withToken("")
	anonymous.ask(`{ __schema { types { name } } }`, nil).unauthenticated("introspection")
	anonymous.get(viewerQuery).unauthenticated("GET")
	for _, path := range []string{"/readyz", "/healthz", "/explorer"} {
		eventually(t, path+" to answer anyone", func() bool { return s.send(anonymous.request(http.MethodGet, path, "")).status == http.StatusOK })
	}
}

func TestADeveloperCannotJumpTheLine(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.branch("urgent")
	developer := s.newToken("developer", access.Developer)
	equal(t, "the permissions", pick[[]access.Permission](developer.ask(viewerQuery, nil), "viewer.permissions"),
		[]access.Permission{"merge_queue.read", "merge_queue.enqueue", "merge_queue.remove", "merge_queue.source.read"})
	developer.mutate("enqueue", object{"queue": "app", "changes": []string{"urgent"}, "priority": "EMERGENCY"}).
		refused("an emergency", fault.PermissionDenied, "merge_queue.priority.manage")
}

func TestTokensAndSecretsAreNeverStoredAsTheyAre(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.newToken("other", access.Developer)
	s.mutate("setSecret", object{"name": "key", "value": secret}).ok()

	stored := s.logged()
	for _, table := range sql[string](s, `SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname !~ '^(pg_|information_)'`) {
		stored += strings.Join(sql[string](s, "SELECT entry::text FROM "+table+" entry"), "\n")
	}
	isStored := func(text string) bool {
		return strings.Contains(stored, text) || strings.Contains(stored, hex.EncodeToString([]byte(text)))
	}
	equal(t, "whether the token's hash is stored", isStored(access.HashToken(other.token)), true)
	equal(t, "whether the token is stored", isStored(other.token), false)
	equal(t, "whether the admin's token is stored", isStored(s.token), false)
	equal(t, "whether the secret is stored", isStored(secret), false)
}
