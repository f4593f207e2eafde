package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) tokenListCommand() *cobra.Command {
	var tenant *string
	cmd := &cobra.Command{Use: "list", Short: "List the tokens in force, and the people who are signed in", Example: "interlock token list"}
	tenantFlag(cmd, &tenant)
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		tokens, err := api.Tokens(ctx, valueOf(tenant))
		if err != nil {
			return err
		}
		return printList(a, tokens, "there are no tokens", func(page *console.Page, tokens []client.Token) {
			console.Table(page, console.Row{"token", "role", "created", "by", "expires", "per minute"}, tokens, func(token client.Token) console.Row {
				return console.Row{token.Name, describeRights(token.Role, token.Grants), localTime(token.CreatedAt), token.CreatedBy, expiryOf(token.ExpiresAt), countOr(token.RequestsPerMinute, "")}
			})
		})
	}))
}

func expiryOf(at *time.Time) string {
	if at == nil {
		return ""
	}
	return localTime(*at)
}
