package access_test

import (
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
)

func TestAGrantHoldsOnItsQueueAlone(t *testing.T) {
	caller := access.Caller{Tenant: access.DefaultTenant, Role: access.Viewer, Grants: []access.Grant{
		{Role: access.Admin, Queue: "app"}, {Role: access.Developer, Queue: "lib"}, {Role: access.Reporter},
	}}
	for queue, want := range map[string][]access.Permission{
		"app":  access.Admin.Permissions(),
		"lib":  {access.Read, access.Enqueue, access.Remove, access.ReadSource, access.ReportChecks},
		"apps": {access.Read, access.ReportChecks},
		"":     {access.Read, access.ReportChecks},
	} {
		if got := caller.Permissions(queue); !slices.Equal(got, want) {
			t.Errorf("on %q: got %v, want %v", queue, got, want)
		}
	}
	if got := caller.Queues(access.Enqueue); !slices.Equal(got, []string{"app", "lib"}) {
		t.Errorf("may enqueue on %v", got)
	}
}

func TestOnlyTheDefaultTenantsAdminsAreTheSites(t *testing.T) {
	for _, tenant := range []string{access.DefaultTenant, "acme", ""} {
		for _, role := range access.Roles() {
			want := tenant == access.DefaultTenant && role == access.Admin
			if got := (access.Caller{Tenant: tenant, Role: role}).Can(access.AdministerSite); got != want {
				t.Errorf("%s of %q: got %t, want %t", role, tenant, got, want)
			}
		}
	}
}
