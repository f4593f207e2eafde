package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) tokenRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke", Short: "End a token at once", Example: "interlock token revoke ci"}
	return a.define(cmd, []operand{{name: "NAME", complete: completeTokens}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.RevokeToken(ctx, client.RevokeTokenInput{Name: args[0]})
		if err != nil {
			return err
		}
		return printLine(a, result, "The token %s is revoked.", result.Name)
	}))
}
