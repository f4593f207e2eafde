package main

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) enablementHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history", Short: "List a queue's changes of enablement, newest first", Example: "interlock enablement history app"}
	limit := limitFlag(cmd)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		changes, err := newest(a, api.EnablementHistory(ctx, args[0]), *limit)
		if err != nil {
			return err
		}
		return console.Print(a.out, changes, func(page *console.Page) { enablementTable(page, changes) })
	}))
}

func enablementTable(page *console.Page, changes []client.Enablement) {
	console.Table(page, console.Row{"version", "state", "from", "changed", "by", "reason"}, changes, func(change client.Enablement) console.Row {
		from := shortCommitOf(change.EffectiveFromCommitURI)
		if from == "" {
			from = "the start"
		} else if change.StartsLineage {
			from += " (new lineage)"
		}
		changed := localTime(time.UnixMilli(change.ChangedAtMs))
		return console.Row{strconv.Itoa(change.Version), string(change.State), from, changed, change.Actor, valueOf(change.Reason)}
	})
}
