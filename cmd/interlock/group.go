package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

var groupOperand = operand{name: "GROUP", complete: fromServer(
	func(ctx context.Context, api *client.Client, _ string) ([]client.Group, error) {
		return api.Groups(ctx, "")
	},
	func(group client.Group) string { return group.Name },
)}

func (a *app) groupCommand() *cobra.Command {
	return group("group", "Give roles to people, by their groups at the identity provider", a.groupSetCommand(), a.groupListCommand(), a.groupDeleteCommand())
}

func (a *app) groupSetCommand() *cobra.Command {
	var input client.SetGroupInput
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Give a group's members their roles",
		Long: `Give a group's members their roles, in place of any that it had. Spell the group exactly as
the identity provider does. A person has the roles of all their groups.

` + rolesHelp,
		Example: "interlock group set engineering --role developer\ninterlock group set payments-oncall --role viewer --grant payments=responder",
	}
	rightsFlags(cmd, &input.Role, &input.Grants)
	tenantFlag(cmd, &input.Tenant)
	return a.define(cmd, []operand{groupOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Name = args[0]
		result, err := api.SetGroup(ctx, input)
		if err != nil {
			return err
		}
		return printLine(a, result, "The group %s has its roles.", result.Name)
	}))
}

func (a *app) groupListCommand() *cobra.Command {
	var tenant *string
	cmd := &cobra.Command{Use: "list", Short: "List the groups that have roles", Example: "interlock group list"}
	tenantFlag(cmd, &tenant)
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		groups, err := api.Groups(ctx, valueOf(tenant))
		if err != nil {
			return err
		}
		return printList(a, groups, "no group has a role", func(page *console.Page, groups []client.Group) {
			console.Table(page, console.Row{"group", "roles"}, groups, func(group client.Group) console.Row {
				return console.Row{group.Name, describeRights(group.Role, group.Grants)}
			})
		})
	}))
}

func (a *app) groupDeleteCommand() *cobra.Command {
	var input client.DeleteGroupInput
	cmd := &cobra.Command{Use: "delete", Short: "Take its roles from a group, at once", Example: "interlock group delete contractors"}
	tenantFlag(cmd, &input.Tenant)
	return a.define(cmd, []operand{groupOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Name = args[0]
		result, err := api.DeleteGroup(ctx, input)
		if err != nil {
			return err
		}
		return printLine(a, result, "The group %s no longer has a role.", result.Name)
	}))
}
