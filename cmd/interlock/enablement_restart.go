package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) enablementRestartCommand() *cobra.Command {
	var input client.RestartLineageInput
	cmd := &cobra.Command{
		Use:   "restart",
		Short: "Accept a rewrite of the target, and start a new lineage",
		Long: `Accept a force push to the target. Enablement keeps its state from the new tip onward, and
a last green commit that is gone is forgotten. Older commits that no surviving boundary
vouches for stay errors.`,
		Example: "interlock enablement restart app --reason 'removed a leaked key from history'",
	}
	cmd.Flags().StringVar(&input.Reason, "reason", "", "`TEXT` that says why history was rewritten (required)")
	expectedVersionFlag(cmd, &input.ExpectedVersion, "enablement")
	requireFlags(cmd, "reason")
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue = args[0]
		result, err := api.RestartLineage(ctx, input)
		if err != nil {
			return err
		}
		outcome := "has accepted the rewrite, and is"
		if !result.Changed {
			outcome = "has lost nothing to a rewrite, and stays"
		}
		return printLine(a, result, "%s %s %s.", input.Queue, outcome, enablementInBrief(result.Enablement))
	}))
}
