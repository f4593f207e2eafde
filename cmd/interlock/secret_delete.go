package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) secretDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete", Short: "Delete a secret", Example: "interlock secret delete deploy-key"}
	return a.define(cmd, []operand{{name: "NAME", complete: completeSecrets}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.DeleteSecret(ctx, client.DeleteSecretInput{Name: args[0]})
		if err != nil {
			return err
		}
		if !result.Existed {
			return printLine(a, result, "There is no secret %s, so nothing was deleted.", result.Name)
		}
		return printLine(a, result, "The secret %s is deleted.", result.Name)
	}))
}
