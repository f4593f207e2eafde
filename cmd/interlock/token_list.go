package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
)

func (a *app) tokenListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens in force", Example: "interlock token list"}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		tokens, err := api.Tokens(ctx)
		if err != nil {
			return err
		}
		return printList(a, tokens, "there are no tokens", func(page *console.Page, tokens []client.Token) {
			console.Table(page, console.Row{"token", "role", "created", "by"}, tokens, func(token client.Token) console.Row {
				return console.Row{token.Name, policy.Spell(token.Role), localTime(token.CreatedAt), token.CreatedBy}
			})
		})
	}))
}
