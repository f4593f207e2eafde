// Package access says who a caller is and what they may do.
package access

import "slices"

// DefaultTenant is the site's own. It always exists, and its admins are the site's.
const DefaultTenant = "default"

// Permission is the right to one kind of request.
type Permission string

// The permissions.
const (
	Read             Permission = "merge_queue.read"
	Enqueue          Permission = "merge_queue.enqueue"
	Remove           Permission = "merge_queue.remove"
	ManagePriority   Permission = "merge_queue.priority.manage"
	Pause            Permission = "merge_queue.pause"
	Freeze           Permission = "merge_queue.freeze"
	BreakGlass       Permission = "merge_queue.breakglass"
	ManageEnablement Permission = "merge_queue.enablement.manage"
	ReportChecks     Permission = "merge_queue.checks.report"
	OverrideChecks   Permission = "merge_queue.checks.override"
	RunChecks        Permission = "merge_queue.checks.run"
	ReadSource       Permission = "merge_queue.source.read"
	Administer       Permission = "merge_queue.admin"
	// AdministerSite is in no role. It belongs to those who may administer the whole of DefaultTenant.
	AdministerSite Permission = "merge_queue.site.admin"
)

// Role is a named set of permissions.
type Role string

// The roles.
const (
	Viewer    Role = "VIEWER"
	Reporter  Role = "REPORTER"
	Runner    Role = "RUNNER"
	Developer Role = "DEVELOPER"
	Operator  Role = "OPERATOR"
	Responder Role = "RESPONDER"
	Admin     Role = "ADMIN"
)

// Roles lists every role, the widest last.
func Roles() []Role { return []Role{Viewer, Reporter, Runner, Developer, Operator, Responder, Admin} }

// Permissions lists what the role may do.
func (r Role) Permissions() []Permission {
	switch r {
	case Viewer:
		return []Permission{Read}
	case Reporter:
		return []Permission{Read, ReportChecks}
	case Runner:
		return []Permission{RunChecks}
	case Developer:
		return []Permission{Read, Enqueue, Remove, ReadSource}
	case Operator:
		return []Permission{Read, Enqueue, Remove, ReadSource, ManagePriority, Pause, Freeze, ManageEnablement}
	case Responder:
		return append(Operator.Permissions(), BreakGlass)
	case Admin:
		return append(Responder.Permissions(), ReportChecks, RunChecks, OverrideChecks, Administer)
	}
	return nil
}

func (r Role) has(permission Permission) bool { return slices.Contains(r.Permissions(), permission) }
