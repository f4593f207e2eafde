package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) queueArchiveCommand() *cobra.Command {
	var input client.ArchiveQueueInput
	cmd := &cobra.Command{
		Use:   "archive",
		Short: "End a queue that has nothing in line",
		Long: `End a queue that has nothing in line, and free its target for another queue.
Its history stays readable. This cannot be undone, and its name cannot be used again.`,
		Example: "interlock queue archive app --reason 'the release branch is closed'",
	}
	reasonFlag(cmd, &input.Reason)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue = args[0]
		result, err := api.ArchiveQueue(ctx, input)
		if err != nil {
			return err
		}
		return printLine(a, result, "%s is archived.", input.Queue)
	}))
}
