package access

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// SystemActor is the actor of what Interlock does by itself. No token may take the name.
const SystemActor = "interlock"

// Grant is a role on one queue, or on the whole tenant.
type Grant struct {
	// Role is what is granted.
	Role Role `json:"role"`
	// Queue is the name of the only queue that it holds for. Without one it holds throughout the tenant.
	Queue string `json:"queue,omitempty"`
}

// Caller is an authenticated client. The zero value may do nothing.
type Caller struct {
	Tenant string
	// Actor is the name that the log records.
	Actor string
	// Role holds throughout the tenant, and may be empty. Grants add to it.
	Role   Role
	Grants []Grant
}

// CanOn reports whether the caller has a permission on a queue. With an empty name it must hold throughout the tenant.
func (c Caller) CanOn(permission Permission, queue string) bool {
	if permission == AdministerSite {
		return c.Tenant == DefaultTenant && c.Can(Administer)
	}
	return c.Role.has(permission) || slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return (g.Queue == "" || g.Queue == queue) && g.Role.has(permission)
	})
}

// Can reports whether the caller has a permission throughout the tenant.
func (c Caller) Can(permission Permission) bool { return c.CanOn(permission, "") }

// Queues lists, by name, those on which the caller has been granted a permission one by one.
func (c Caller) Queues(permission Permission) []string {
	names := []string{}
	for _, grant := range c.Grants {
		if grant.Queue != "" && grant.Role.has(permission) {
			names = append(names, grant.Queue)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Permissions lists those for which CanOn is true.
func (c Caller) Permissions(queue string) []Permission {
	return slices.DeleteFunc(append(Admin.Permissions(), AdministerSite), func(p Permission) bool { return !c.CanOn(p, queue) })
}

// Require is Can with an error for the caller.
func (c Caller) Require(permission Permission) error { return c.RequireOn(permission, "") }

// RequireOn is CanOn with an error for the caller, which is the same whether or not there is such a queue.
func (c Caller) RequireOn(permission Permission, queue string) error {
	if c.CanOn(permission, queue) {
		return nil
	}
	const hint = "ask an admin for another role"
	switch {
	case permission == AdministerSite:
		return fault.New(fault.PermissionDenied, "%s lacks the permission %s, which only the admins of the tenant %s have", c.Actor, permission, DefaultTenant).
			Try("ask the site's admin")
	case len(c.Grants) == 0:
		return fault.New(fault.PermissionDenied, "%s has the role %s, which lacks the permission %s", c.Actor, c.Role, permission).Try(hint)
	case queue == "":
		return fault.New(fault.PermissionDenied, "%s lacks the permission %s on the whole tenant", c.Actor, permission).Try(hint)
	}
	return fault.New(fault.PermissionDenied, "%s lacks the permission %s on the queue %q", c.Actor, permission, text.Clip(queue, 80)).Try(hint)
}

// RequireSomewhere is for a request whose answer is then narrowed to the queues on which the permission holds.
func (c Caller) RequireSomewhere(permission Permission) error {
	if len(c.Queues(permission)) > 0 {
		return nil
	}
	return c.Require(permission)
}
