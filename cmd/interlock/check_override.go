package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

var checkOperand = operand{name: "CHECK", complete: completeChecks}

func (a *app) checkOverrideCommand() *cobra.Command {
	var reason *string
	cmd := &cobra.Command{
		Use:   "override",
		Short: "Waive a check for one revision of a change",
		Long: `Waive a check for one revision of a change, which from then on is tested and landed alone.
An item that its checks had ejected goes back in line. The audit report marks what lands
this way as OVERRIDDEN, with your name and reason. Only an admin may.

` + itemHelp,
		Example: "interlock check override app my-branch lint --reason 'the linter cannot parse the new syntax'",
	}
	reasonFlag(cmd, &reason)
	requireFlags(cmd, "reason")
	return a.define(cmd, []operand{queueOperand, itemOperand, checkOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.OverrideCheck(ctx, client.OverrideCheckInput{Queue: args[0], Item: args[1], Check: args[2], Reason: valueOf(reason)})
		if err != nil {
			return err
		}
		if result.Item == nil {
			return printLine(a, result, "%s is overridden for %s.", args[2], args[1])
		}
		return printLine(a, result, "%s is overridden for the revision %s, and %s.", args[2], shortCommit(result.Item.Revision), itemStatus(*result.Item))
	}))
}
