package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) queueAuthorityCommand() *cobra.Command {
	var reason *string
	cmd := &cobra.Command{
		Use:   "authority",
		Short: "Name the one site whose replicas may move a queue's target",
		Long: `Name the one site whose replicas may move a queue's target. It must have a replica running,
and the change needs --reason. A push that was already decided on is not recalled.`,
		Example: "interlock queue authority app west --reason 'the east is down'",
	}
	reasonFlag(cmd, &reason)
	requireFlags(cmd, "reason")
	return a.define(cmd, []operand{queueOperand, {name: "SITE"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.SetAuthority(ctx, client.SetAuthorityInput{Queue: args[0], Site: args[1], Reason: valueOf(reason)})
		if err != nil {
			return err
		}
		return printLine(a, result, "Only the site %s lands for %s.", args[1], args[0])
	}))
}
