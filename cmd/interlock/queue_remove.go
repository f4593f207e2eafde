package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) queueRemoveCommand() *cobra.Command {
	var reason *string
	cmd := &cobra.Command{
		Use:   "remove",
		Short: "Take items out of a queue",
		Long: `Take items out of a queue. Once an item's push has been decided the removal is pending,
and takes effect only if that push does not land. Exits 1 for an item that has landed.`,
		Example: "interlock queue remove app my-branch\ninterlock queue remove app one two --reason 'not for this release'",
	}
	reasonFlag(cmd, &reason)
	return defineForEachItem(a, cmd, itemOperand.complete, func(ctx context.Context, api *client.Client, queue, item string) itemOutcome[client.ItemPayload] {
		payload, err := api.RemoveItem(ctx, client.RemoveItemInput{Queue: queue, Item: item, Reason: reason})
		return stopped(queue, item, "removed", payload, err)
	})
}
