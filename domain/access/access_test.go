package access_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
)

func TestWhoMayDoWhat(t *testing.T) {
	operators, developers := []access.Role{access.Operator, access.Admin}, []access.Role{access.Developer, access.Operator, access.Admin}
	for permission, allowed := range map[access.Permission][]access.Role{
		access.Read: append([]access.Role{access.Viewer, access.Reporter}, developers...), access.Enqueue: developers, access.Remove: developers,
		access.ManagePriority: operators, access.Pause: operators, access.Freeze: operators,
		access.ReportChecks: {access.Reporter, access.Admin}, access.Administer: {access.Admin},
	} {
		for _, role := range append(access.Roles(), "", "admin") {
			err := access.Caller{Role: role}.Require(permission)
			if (err == nil) != slices.Contains(allowed, role) || err != nil && fault.CodeOf(err) != fault.PermissionDenied {
				t.Errorf("%q asking for %s: %v", role, permission, err)
			}
		}
	}
}

func TestTokensAreCreatedReplacedAndRevoked(t *testing.T) {
	var tokens access.Tokens
	create := func(tenant, name string, role access.Role, bearer string, replace bool) ([]event.Payload, error) {
		return tokens.Create(access.TokenCreated{Tenant: tenant, Name: name, Role: role, Hash: access.HashToken(bearer)}, replace)
	}
	expect := func(want string) func([]event.Payload, error) {
		return func(events []event.Payload, err error) {
			t.Helper()
			var got []any
			for _, payload := range events {
				tokens, got = access.Fold(tokens, event.Event{Payload: payload}), append(got, payload.EventName())
			}
			if err != nil {
				got = append(got, fault.CodeOf(err))
			}
			if fmt.Sprint(got) != want {
				t.Errorf("got %v, want %s", got, want)
			}
		}
	}
	expect("[token.created]")(create("t", "ci", access.Viewer, "one", false))
	expect("[]")(create("t", "ci", access.Viewer, "one", false))
	expect("[ALREADY_EXISTS]")(create("t", "ci", access.Viewer, "two", false))
	expect("[ALREADY_EXISTS]")(create("t", "ci", access.Admin, "one", false))
	expect("[ALREADY_EXISTS]")(create("t", "dev", access.Viewer, "one", true))
	expect("[INVALID_ARGUMENT]")(create("t", "Interlock", access.Viewer, "two", false))
	expect("[INVALID_ARGUMENT]")(create("t", "a b", access.Viewer, "two", false))
	expect("[INVALID_ARGUMENT]")(create("t", "dev", "OWNER", "two", false))
	expect("[token.revoked token.created]")(create("t", "ci", access.Reporter, "two", true))
	expect("[token.created]")(create("other", "ci", access.Admin, "three", false))

	_, oldWorks := tokens.ByHash.Get(access.HashToken("one"))
	if owned := tokens.Of("t"); oldWorks || len(owned) != 1 || owned[0].Role != access.Reporter {
		t.Errorf("after a replacement the old token works: %t, and the tenant has %v", oldWorks, owned)
	}
	expect("[token.revoked]")(tokens.Revoke("t", "ci"))
	expect("[NOT_FOUND]")(tokens.Revoke("t", "ci"))
	if len(tokens.Of("other")) != 1 {
		t.Error("another tenant lost its token of the same name")
	}
}

func TestHashIsSHA256(t *testing.T) {
	if got := access.HashToken("abc"); got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("got %s, so stored tokens would stop working", got)
	}
}
