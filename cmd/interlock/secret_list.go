package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) secretListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the stored secrets, without their values", Example: "interlock secret list"}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		secrets, err := api.Secrets(ctx)
		if err != nil {
			return err
		}
		return printList(a, secrets, "there are no secrets", secretTable)
	}))
}

func secretTable(page *console.Page, secrets []client.Secret) {
	console.Table(page, console.Row{"secret", "updated"}, secrets, func(secret client.Secret) console.Row {
		return console.Row{secret.Name, localTime(secret.UpdatedAt)}
	})
}
