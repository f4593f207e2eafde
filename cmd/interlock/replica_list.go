package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) replicaListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the running servers that share the log", Example: "interlock replica list"}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		replicas, err := api.Replicas(ctx)
		if err != nil {
			return err
		}
		return console.Print(a.out, replicas, func(page *console.Page) {
			console.Table(page, console.Row{"replica", "site", "host", "release", "started", "queues"}, replicas, func(r client.Replica) console.Row {
				return console.Row{r.ID, r.Site, r.Host, r.Version, localTime(r.StartedAt), strconv.Itoa(r.Queues)}
			})
		})
	}))
}
