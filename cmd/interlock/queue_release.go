package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) queueReleaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "release",
		Short:   "Lift the hold on items, and give them their place back",
		Example: "interlock queue release app my-branch",
	}
	held := completeItems(func(item client.Item) bool { return item.Hold != nil })
	return defineForEachItem(a, cmd, held, func(ctx context.Context, api *client.Client, queue, item string) itemOutcome[client.ItemPayload] {
		payload, err := api.ReleaseItem(ctx, client.ReleaseItemInput{Queue: queue, Item: item})
		return changed(item, "released", payload, err)
	})
}
