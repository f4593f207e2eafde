package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) queueWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print the line, and then each change, until interrupted",
		Long: `Print the line, and then each change of the queue or of an item, until interrupted.
A state that lasts only a moment may be missed; "queue explain" has every one.

With --json, each line is one value: {"queue", "line"} first, then {"queue"} or {"item"}.`,
		Example: `interlock queue watch app
interlock queue watch app --json | jq -r 'select(.item) | .item.change + " " + .item.state'`,
	}
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		err := a.follow(ctx, api, args[0], func(next update) error {
			return console.Stream(a.out, next, func(page *console.Page) { showUpdate(page, next) })
		})
		if errors.Is(err, errInterrupted) {
			return nil
		}
		return err
	}))
}

func showUpdate(page *console.Page, next update) {
	now := time.Now().Format(time.TimeOnly)
	if next.Item != nil {
		page.Line("%s  %s", now, itemStatus(*next.Item))
		return
	}
	page.Line("%s  the queue %s is %s and %s, with %d in line", now, next.Queue.Name, queueState(*next.Queue), next.Queue.Health, next.Queue.Depth)
	for _, notice := range next.Queue.Notices {
		page.Line("%s  %s", now, notice)
	}
	itemTable(page, next.Line)
}
