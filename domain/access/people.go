package access

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// Bounds on people and their groups.
const (
	// SignInLifetime is also how long someone keeps a group that the identity provider has taken from them.
	SignInLifetime = 12 * time.Hour
	// MaxSignIns bounds one person's in a tenant. One more ends the oldest.
	MaxSignIns   = 10
	MaxGroups    = 500
	maxNameBytes = 255
)

// personPrefix keeps people apart from tokens, whose names have no colon.
const personPrefix = "oidc:"

// IsPerson reports whether the token stands for a sign-in at the identity provider.
func (t Token) IsPerson() bool { return strings.HasPrefix(t.Actor, personPrefix) }

// Group is a group of the identity provider, with the roles that a tenant gives its members.
type Group struct {
	// Tenant is where the roles hold.
	Tenant string `json:"tenant"`
	// Name is the group's, as the provider spells it.
	Name string `json:"name"`
	Rights
}

// GroupGranted gives the members of a group their roles from now on.
type GroupGranted struct{ Group }

// GroupDeleted takes a group's roles from its members, also from those who are signed in.
type GroupDeleted struct {
	// Tenant is where the roles held.
	Tenant string `json:"tenant"`
	// Name is the group's.
	Name string `json:"name"`
}

// PersonAuthenticated records a sign-in at the identity provider.
type PersonAuthenticated struct {
	// Tenant is the one that the person signed in to.
	Tenant string `json:"tenant"`
	// Name is the actor of all that they do.
	Name string `json:"name"`
	// Groups are those of theirs that had a role in the tenant.
	Groups []string `json:"groups"`
	Hash   string   `json:"hash"`
	// ExpiresAt is when they must sign in again.
	ExpiresAt time.Time `json:"expiresAt"`
}

func (GroupGranted) EventName() string        { return "group.granted" }
func (GroupDeleted) EventName() string        { return "group.deleted" }
func (PersonAuthenticated) EventName() string { return "person.authenticated" }

func groupKey(tenant, name string) string { return tenant + "/" + name }

// Groups lists a tenant's by name.
func (d Directory) Groups(tenant string) (owned []Group) {
	for _, group := range d.groups.All() {
		if group.Tenant == tenant {
			owned = append(owned, group)
		}
	}
	return owned
}

// Group finds one of a tenant's.
func (d Directory) Group(tenant, name string) (Group, bool) {
	return d.groups.Get(groupKey(tenant, name))
}

func checkOutsideName(what, name string) error {
	if strings.TrimSpace(name) == "" {
		return fault.New(fault.InvalidArgument, "%s is empty", what)
	}
	return text.CheckLine(what, name, maxNameBytes)
}

// SetGroup decides on a group's roles, which replace any that it had.
func (d Directory) SetGroup(wanted Group) ([]event.Payload, error) {
	_, err := d.Tenant(wanted.Tenant)
	if err := cmp.Or(err, checkOutsideName("the group's name", wanted.Name), wanted.Check()); err != nil {
		return nil, err
	}
	wanted.Rights = union(wanted.Rights)
	switch old, found := d.Group(wanted.Tenant, wanted.Name); {
	case found && old.Equal(wanted.Rights):
		return nil, nil
	case !found && len(d.Groups(wanted.Tenant)) >= MaxGroups:
		return nil, fault.New(fault.ResourceExhausted, "there are %d groups, which is the limit", MaxGroups)
	}
	return []event.Payload{GroupGranted{wanted}}, nil
}

// DeleteGroup decides to take all its roles from a group.
func (d Directory) DeleteGroup(tenant, name string) ([]event.Payload, error) {
	if _, found := d.Group(tenant, name); !found {
		return nil, fault.New(fault.NotFound, "there is no group named %q", text.Clip(name, 80)).Try("interlock group list")
	}
	return []event.Payload{GroupDeleted{tenant, name}}, nil
}

func (d Directory) rightsOf(tenant string, groups []string) Rights {
	all := make([]Rights, len(groups))
	for i, name := range groups {
		group, _ := d.Group(tenant, name)
		all[i] = group.Rights
	}
	return union(all...)
}

// Person is someone whom the identity provider has vouched for.
type Person struct {
	Name   string
	Groups []string
}

// Actor is the name that the log records.
func (p Person) Actor() string { return personPrefix + p.Name }

func (d Directory) groupsWithRoles(tenant string, person Person) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(person.Groups))), func(name string) bool {
		_, found := d.Group(tenant, name)
		return !found
	})
}

// TenantsOf names the tenants in which a person has a role.
func (d Directory) TenantsOf(person Person) (names []string) {
	for _, tenant := range d.Tenants() {
		if len(d.groupsWithRoles(tenant.Name, person)) > 0 {
			names = append(names, tenant.Name)
		}
	}
	return names
}

// SignIn decides to let a person into a tenant. One that does not exist is refused as one that has no role for them.
func (d Directory) SignIn(tenant string, person Person, hash string, now time.Time) ([]event.Payload, error) {
	if err := checkOutsideName("the name that the identity provider gave", person.Name); err != nil {
		return nil, err
	}
	groups := d.groupsWithRoles(tenant, person)
	if len(groups) == 0 {
		return nil, fault.New(fault.PermissionDenied, "no group of %s has a role here; the identity provider named %s", person.Name, text.Count(len(person.Groups), "group")).
			Try("ask an admin to run: interlock group set GROUP --role ROLE")
	}
	earlier := d.revocations(tenant, person.Actor(), now)
	return append(earlier[:max(len(earlier)+1-MaxSignIns, 0)], PersonAuthenticated{tenant, person.Actor(), groups, hash, now.Add(SignInLifetime)}), nil
}
