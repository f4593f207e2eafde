package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) queueItemsCommand() *cobra.Command {
	var filter client.ItemFilter
	cmd := &cobra.Command{
		Use:     "items",
		Short:   "List a queue's items, finished ones too, in order of admission",
		Example: "interlock queue items app\ninterlock queue items app --state failed --state blocked\ninterlock queue items app --at 2030-01-31",
	}
	enumFlag(cmd, "state", "only items in this `STATE` (repeatable)", client.ItemStateValues(), func(state client.ItemState) {
		filter.States = append(filter.States, state)
	})
	moment := momentFlags(cmd)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		items, err := client.Collect(api.At(*moment).Items(ctx, args[0], filter), 0)
		if err != nil {
			return err
		}
		return printList(a, items, "there are no such items", itemTable)
	}))
}
