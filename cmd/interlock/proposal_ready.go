package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) proposalReadyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ready",
		Short:   "Mark a branch as ready, so that its checks go before those of others",
		Long:    "Mark a branch as ready, so that its checks go before those of other proposals. A pull request\nis ready unless it is a draft.",
		Example: "interlock proposal ready app feature/search\ninterlock proposal ready app feature/search --undo",
	}
	undo := cmd.Flags().Bool("undo", false, "mark it as not ready")
	return a.define(cmd, []operand{queueOperand, proposalOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.MarkProposal(ctx, client.MarkProposalInput{Queue: args[0], Change: args[1], Ready: !*undo})
		switch {
		case err != nil:
			return err
		case *undo:
			return printLine(a, result, "%s is no longer marked ready.", args[1])
		}
		return printLine(a, result, "%s is marked ready.", args[1])
	}))
}
