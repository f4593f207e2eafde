package main

import (
	"cmp"
	"context"
	"iter"
	"slices"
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
After an outage it prints how things have turned out, without the states in between.

With --json, each line is one value: {"queue", "line"} first, then {"queue"} or {"item"}.`,
		Example: `interlock queue watch app
interlock queue watch app --json | jq -r 'select(.item) | .item.change + " " + .item.state'`,
	}
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		var seen watched
		trains := func(ctx context.Context, again client.Reconnection) iter.Seq2[client.Train, error] {
			return api.Trains(ctx, args[0], again)
		}
		return follow(ctx, a, trains, func(train client.Train) error {
			updates, err := seen.updates(ctx, api, train)
			for _, next := range updates {
				err = cmp.Or(err, console.Stream(a.out, next, func(page *console.Page) { showUpdate(page, next) }))
			}
			return err
		})
	}))
}

// update is a change of a queue or of one item. The first has the queue and its whole line.
type update struct {
	Queue *client.Queue `json:"queue,omitempty"`
	Line  []client.Item `json:"line,omitzero"`
	Item  *client.Item  `json:"item,omitempty"`
}

// watched is what has been printed of a queue and its live items.
type watched struct {
	queue *client.Queue
	items map[string]client.Item
}

// updates lists what is worth printing of a train. An item that has only moved up the line is not.
func (w *watched) updates(ctx context.Context, api *client.Client, train client.Train) (updates []update, err error) {
	now, was := &train.Queue, w.queue
	if w.queue = now; was == nil {
		line, err := client.Collect(api.At(client.Moment{Position: train.Position}).Line(ctx, now.Name), 0)
		if err != nil {
			return nil, err
		}
		w.items = map[string]client.Item{}
		for _, item := range line {
			w.items[item.ID] = item
		}
		return []update{{Queue: now, Line: line}}, nil
	}
	if queueState(*now) != queueState(*was) || now.Health != was.Health || !slices.Equal(now.Notices, was.Notices) {
		updates = append(updates, update{Queue: now})
	}
	for _, item := range train.ChangedItems {
		if old := w.items[item.ID]; old.State != item.State || old.Priority != item.Priority || itemNote(old) != itemNote(item) {
			updates = append(updates, update{Item: &item})
		}
		if w.items[item.ID] = item; item.Closed {
			delete(w.items, item.ID)
		}
	}
	return updates, nil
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
