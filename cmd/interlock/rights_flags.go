package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

const rolesHelp = `  viewer     reads
  reporter   reads, and reports external checks
  runner     runs checks, and can do nothing else
  developer  reads, adds, retries, holds, removes and reproduces
  operator   as developer; also sets priorities, pauses, freezes and closes incidents
  responder  as operator; also breaks the glass
  admin      everything, including queues, policies, tokens and secrets`

// rightsFlags adds the flags that give a token or a group its roles, and requires one of them.
func rightsFlags(cmd *cobra.Command, role **client.Role, grants *[]client.GrantInput) {
	enumFlag(cmd, "role", "its `ROLE` throughout the tenant", client.RoleValues(), func(chosen client.Role) { *role = &chosen })
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		queue, named, found := strings.Cut(written, "=")
		if !found {
			return fmt.Errorf("%q is not QUEUE=ROLE", text.Clip(written, 80))
		}
		chosen, err := policy.ParseEnum(named, client.RoleValues())
		*grants = append(*grants, client.GrantInput{Queue: queue, Role: chosen})
		return err
	}}, "grant", "a role on one queue, `QUEUE=ROLE` (repeatable)")
	addCheck(cmd, func([]string) error {
		if *role == nil && len(*grants) == 0 {
			return errors.New("missing --role or --grant")
		}
		return nil
	})
}

// tenantFlag refuses an empty name, which from an unset variable would make a token for the site's own tenant.
func tenantFlag(cmd *cobra.Command, into **string) {
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		*into = &written
		return text.CheckName("tenant", written)
	}}, "tenant", "as the site's admin, act in the tenant `NAME`")
	completeFlag(cmd, "tenant", completeTenants)
}

func describeRights(role *client.Role, grants []client.Grant) string {
	parts := []string{policy.Spell(valueOf(role))}
	for _, grant := range grants {
		parts = append(parts, joined(" on ", policy.Spell(grant.Role), valueOf(grant.Queue)))
	}
	return joined(", ", parts...)
}

func callerWith(role *client.Role, grants []client.Grant) access.Caller {
	return access.Caller{Role: access.Role(valueOf(role)), Grants: mapped(grants, func(g client.Grant) access.Grant {
		return access.Grant{Role: access.Role(g.Role), Queue: valueOf(g.Queue)}
	})}
}
