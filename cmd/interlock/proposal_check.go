package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) proposalCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Run a proposal's checks again, against the target as it is now",
		Example: "interlock proposal check app feature/search",
	}
	return a.define(cmd, []operand{queueOperand, proposalOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.CheckProposal(ctx, client.CheckProposalInput{Queue: args[0], Change: args[1]})
		if err != nil {
			return err
		}
		return printLine(a, result, "Its checks are asked for. See them with: interlock proposal show %s %s", args[0], text.ShellWord(args[1]))
	}))
}
