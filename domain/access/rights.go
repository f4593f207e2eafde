package access

import (
	"cmp"
	"slices"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxGrants bounds those of one token or group.
const MaxGrants = 100

// Rights are the roles of a token or a group.
type Rights struct {
	// Role holds throughout the tenant.
	Role Role `json:"role,omitempty"`
	// Grants are further roles, each on one queue.
	Grants []Grant `json:"grants,omitempty"`
}

// Check refuses rights that are malformed, or give nothing.
func (r Rights) Check() error {
	switch {
	case r.Role == "" && len(r.Grants) == 0:
		return fault.New(fault.InvalidArgument, "the request gives no role").Try("give one with --role ROLE, or for a single queue with --grant QUEUE=ROLE")
	case len(r.Grants) > MaxGrants:
		return fault.New(fault.InvalidArgument, "the request has %d grants, and the limit is %d", len(r.Grants), MaxGrants)
	case r.Role != "" && r.Role.Permissions() == nil:
		return noSuchRole(r.Role)
	}
	for _, grant := range r.Grants {
		if grant.Role.Permissions() == nil {
			return noSuchRole(grant.Role)
		}
		if err := text.CheckName("queue", grant.Queue); err != nil {
			return err
		}
	}
	return nil
}

func noSuchRole(role Role) error {
	return fault.New(fault.InvalidArgument, "there is no role %q", text.Clip(string(role), 40))
}

// Equal reports whether two spell the same roles in the same order.
func (r Rights) Equal(other Rights) bool {
	return r.Role == other.Role && slices.Equal(r.Grants, other.Grants)
}

// Rights are all the caller's roles.
func (c Caller) Rights() Rights { return Rights{c.Role, c.Grants} }

// union has each role once, and as Role the widest of those that hold throughout the tenant.
func union(all ...Rights) (joined Rights) {
	for _, rights := range all {
		if joined.Grants = append(joined.Grants, rights.Grants...); rights.Role != "" {
			joined.Grants = append(joined.Grants, Grant{Role: rights.Role})
		}
	}
	slices.SortFunc(joined.Grants, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(a.Queue, b.Queue), slices.Index(Roles(), b.Role)-slices.Index(Roles(), a.Role))
	})
	if joined.Grants = slices.Compact(joined.Grants); len(joined.Grants) > 0 && joined.Grants[0].Queue == "" {
		joined.Role, joined.Grants = joined.Grants[0].Role, joined.Grants[1:]
	}
	return joined
}
