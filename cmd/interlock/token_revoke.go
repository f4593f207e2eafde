package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) tokenRevokeCommand() *cobra.Command {
	var tenant *string
	cmd := &cobra.Command{
		Use: "revoke", Short: "End a token, or every sign-in of a person, at once",
		Example: "interlock token revoke ci\ninterlock token revoke oidc:dev@example.com",
	}
	tenantFlag(cmd, &tenant)
	return a.define(cmd, []operand{{name: "NAME", complete: completeTokens}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.RevokeToken(ctx, client.RevokeTokenInput{Name: args[0], Tenant: tenant})
		if err != nil {
			return err
		}
		return printLine(a, result, "The token %s is revoked.", result.Name)
	}))
}
