package access_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
)

func TestWhoMayDoWhat(t *testing.T) {
	responders := []access.Role{access.Responder, access.Admin}
	operators := append([]access.Role{access.Operator}, responders...)
	developers := append([]access.Role{access.Developer}, operators...)
	for permission, allowed := range map[access.Permission][]access.Role{
		access.Read: append([]access.Role{access.Viewer, access.Reporter}, developers...), access.Enqueue: developers, access.Remove: developers,
		access.ReadSource: developers, access.ManagePriority: operators, access.Pause: operators, access.Freeze: operators, access.ManageEnablement: operators,
		access.BreakGlass: responders, access.ReportChecks: {access.Reporter, access.Admin}, access.RunChecks: {access.Runner, access.Admin},
		access.OverrideChecks: {access.Admin}, access.Administer: {access.Admin},
	} {
		for _, role := range append(access.Roles(), "", "admin") {
			err := access.Caller{Role: role}.Require(permission)
			if (err == nil) != slices.Contains(allowed, role) || err != nil && fault.CodeOf(err) != fault.PermissionDenied {
				t.Errorf("%q asking for %s: %v", role, permission, err)
			}
		}
	}
}

// story is a directory, and a clock that only the test moves.
type story struct {
	access.Directory
	t   *testing.T
	now time.Time
}

func newStory(t *testing.T) *story {
	s := &story{t: t, now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)}
	s.expect("[tenant.created]")(s.CreateTenant("acme", access.Terms{}))
	return s
}

// expect folds a decision's events, and compares their names or its error's code.
func (s *story) expect(want string) func([]event.Payload, error) {
	return func(events []event.Payload, err error) {
		s.t.Helper()
		var got []string
		if err != nil {
			got, events = []string{string(fault.CodeOf(err))}, nil
		}
		for _, payload := range events {
			s.Directory, got = access.Fold(s.Directory, event.Event{Stamp: event.Stamp{At: s.now}, Payload: payload}), append(got, payload.EventName())
		}
		if fmt.Sprint(got) != want {
			s.t.Errorf("got %v (%v), want %s", got, err, want)
		}
	}
}

func (s *story) knows(hash string) bool {
	_, err := s.Authenticate(hash, s.now)
	return err == nil
}

func TestTokensAreCreatedReplacedAndRevoked(t *testing.T) {
	s := newStory(t)
	create := func(tenant, name string, role access.Role, hash string, lifetime time.Duration) ([]event.Payload, error) {
		return s.CreateToken(access.TokenCreated{Tenant: tenant, Name: name, Rights: access.Rights{Role: role}, Hash: hash, ExpiresAt: s.now.Add(lifetime)}, s.now)
	}
	s.expect("[token.created]")(create("acme", "ci", access.Viewer, "one", time.Hour))
	s.expect("[ALREADY_EXISTS]")(create("acme", "ci", access.Viewer, "two", time.Hour))
	s.expect("[token.created]")(create("default", "ci", access.Admin, "theirs", 2*time.Hour))
	s.expect("[NOT_FOUND]")(create("absent", "ci", access.Viewer, "two", time.Hour))
	for _, name := range []string{"Interlock", "a b", "oidc:someone", "site:admin"} {
		s.expect("[INVALID_ARGUMENT]")(create("acme", name, access.Viewer, "two", time.Hour))
	}
	s.expect("[INVALID_ARGUMENT]")(create("acme", "dev", "OWNER", "two", time.Hour))
	s.expect("[INVALID_ARGUMENT]")(create("acme", "dev", "", "two", time.Hour))
	s.expect("[INVALID_ARGUMENT]")(create("acme", "dev", access.Viewer, "two", 0))

	s.now = s.now.Add(time.Hour)
	s.expect("[token.created]")(create("acme", "ci", access.Viewer, "two", time.Hour))
	s.expect("[token.revoked]")(s.RevokeToken("acme", "ci", s.now))
	s.expect("[NOT_FOUND]")(s.RevokeToken("acme", "ci", s.now))
	if s.knows("one") || s.knows("two") || !s.knows("theirs") {
		t.Errorf("expired: %t, revoked: %t, another tenant's: %t", s.knows("one"), s.knows("two"), s.knows("theirs"))
	}

	s.expect("[tenant.changed]")(s.SetTenant("default", access.Terms{Limit: []access.Allowance{{Quota: access.Tokens}}}))
	s.expect("[token.created]")(s.InstallAdminToken("first", s.now))
	s.expect("[]")(s.InstallAdminToken("first", s.now))
	s.expect("[ALREADY_EXISTS]")(s.InstallAdminToken("theirs", s.now))
	s.expect("[token.revoked token.created]")(s.InstallAdminToken("second", s.now))
}

func TestSignInsAreBoundedAndForgotten(t *testing.T) {
	s, person := newStory(t), access.Person{Name: "dev", Groups: []string{"a", "b"}}
	s.expect("[group.granted]")(s.SetGroup(access.Group{Tenant: "acme", Name: "a", Rights: access.Rights{Role: access.Reporter}}))
	s.expect("[group.granted]")(s.SetGroup(access.Group{Tenant: "acme", Name: "b", Rights: access.Rights{Role: access.Developer}}))
	for i := range access.MaxSignIns {
		s.now = s.now.Add(time.Second)
		s.expect("[person.authenticated]")(s.SignIn("acme", person, fmt.Sprint(i), s.now))
	}
	s.expect("[token.revoked person.authenticated]")(s.SignIn("acme", person, "newest", s.now))
	token, _ := s.Authenticate("1", s.now)
	if s.knows("0") || token.Role != access.Developer || !token.Can(access.ReportChecks) || s.CountTokens("acme", s.now) != 0 {
		t.Errorf("the oldest is known: %t; the next is %+v", s.knows("0"), token)
	}
	for i := range 1000 {
		s.now = s.now.Add(access.SignInLifetime)
		s.expect("[person.authenticated]")(s.SignIn("acme", person, fmt.Sprint("later", i), s.now))
	}
	if s.ByHash.Len() > 150 {
		t.Errorf("the directory holds %d sign-ins, of which one is in force", s.ByHash.Len())
	}
}

func TestLoansHaveOneSpelling(t *testing.T) {
	s := newStory(t)
	s.expect("[tenant.changed]")(s.SetTenant("acme", access.Terms{Lend: []string{"runners", "folder:/srv//git/", "network:10.1.2.3/16", "network:::1"}}))
	s.expect("[]")(s.SetTenant("acme", access.Terms{Lend: []string{"folder:/srv/git", "network:10.1.0.0/16"}}))
	s.expect("[NOT_FOUND]")(s.SetTenant("acme", access.Terms{TakeBack: []string{"folder:/srv/git/app"}}))
	for _, loan := range []string{"", "Runners", "folder:git", "folder:", "network:example.com", "network:10.0.0.0/33"} {
		s.expect("[INVALID_ARGUMENT]")(s.SetTenant("acme", access.Terms{Lend: []string{loan}}))
	}
	s.expect("[ALREADY_EXISTS]")(s.CreateTenant("Default", access.Terms{}))
	if tenant, _ := s.Tenant("acme"); fmt.Sprint(tenant.Loans) != "[folder:/srv/git network:10.1.0.0/16 network:::1/128 runners]" {
		t.Errorf("got %v", tenant.Loans)
	}
}

func TestHashIsSHA256(t *testing.T) {
	if got := access.HashToken("abc"); got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("got %s, so stored tokens would stop working", got)
	}
}
