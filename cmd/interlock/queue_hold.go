package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) queueHoldCommand() *cobra.Command {
	var reason *string
	cmd := &cobra.Command{
		Use:     "hold",
		Short:   "Keep items from landing until they are released",
		Example: "interlock queue hold app my-branch --reason 'waits for the migration'",
	}
	reasonFlag(cmd, &reason)
	notHeld := completeItems(func(item client.Item) bool { return item.Hold == nil })
	return defineForEachItem(a, cmd, notHeld, func(ctx context.Context, api *client.Client, queue, item string) itemOutcome[client.ItemPayload] {
		payload, err := api.HoldItem(ctx, client.HoldItemInput{Queue: queue, Item: item, Reason: reason})
		return stopped(queue, item, "held", payload, err)
	})
}
