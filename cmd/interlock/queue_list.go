package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) queueListCommand() *cobra.Command {
	var filter client.QueueFilter
	cmd := &cobra.Command{Use: "list", Short: "List the queues", Example: "interlock queue list\ninterlock queue list --include-archived"}
	cmd.Flags().BoolVar(&filter.IncludeArchived, "include-archived", false, "list archived queues too")
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		queues, err := client.Collect(api.Queues(ctx, filter), 0)
		if err != nil {
			return err
		}
		return printList(a, queues, "there are no queues; see: interlock queue create --help", queueTable)
	}))
}

func queueTable(page *console.Page, queues []client.Queue) {
	header := console.Row{"queue", "state", "health", "in line", "set aside", "target", "repository"}
	console.Table(page, header, queues, func(queue client.Queue) console.Row {
		return console.Row{
			queue.Name, queueState(queue), string(queue.Health), strconv.Itoa(queue.Depth), strconv.Itoa(queue.SetAside), queue.Target, queue.Repo,
		}
	})
}

func queueState(queue client.Queue) string {
	if queue.Archived {
		return "archived"
	}
	return string(queue.OperationalState)
}
