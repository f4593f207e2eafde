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
It draws the candidates whenever there is a new one among several.
After an outage it prints how things have turned out, without the states in between.

With --json, each line is one value: {"queue", "line", "candidates"} first, then {"queue"},
{"item"} or {"candidates"}.`,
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

// update is a change of a queue, of one item, or of which candidates are current. The first has the queue and its whole line.
type update struct {
	Queue      *client.Queue           `json:"queue,omitempty"`
	Line       []client.Item           `json:"line,omitzero"`
	Item       *client.Item            `json:"item,omitempty"`
	Candidates []client.TrainCandidate `json:"candidates,omitzero"`

	// front is as much of the line as gives the candidates their estimates. They are drawn only if it is set.
	front []client.Item
}

// watched is what has been printed of a queue and its live items.
type watched struct {
	queue      *client.Queue
	items      map[string]client.Item
	candidates []client.TrainCandidate
}

// updates lists what is worth printing of a train. An item that has only moved up the line is not.
func (w *watched) updates(ctx context.Context, api *client.Client, train client.Train) (updates []update, err error) {
	now, was, before := &train.Queue, w.queue, w.candidates
	w.candidates = train.Candidates
	if w.queue = now; was == nil {
		line, err := client.Collect(api.At(client.Moment{Position: train.Position}).Line(ctx, now.Name), 0)
		if err != nil {
			return nil, err
		}
		w.items = map[string]client.Item{}
		for _, item := range line {
			w.items[item.ID] = item
		}
		return []update{{Queue: now, Line: line, Candidates: train.Candidates, front: line}}, nil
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
	isNew := func(c client.TrainCandidate) bool {
		return !slices.ContainsFunc(before, func(old client.TrainCandidate) bool { return old.Branch == c.Branch })
	}
	if grew := slices.ContainsFunc(train.Candidates, isNew); grew || len(before) != len(train.Candidates) {
		next := update{Candidates: train.Candidates}
		if grew && len(train.Candidates) > 1 {
			next.front, err = client.Collect(api.At(client.Moment{Position: train.Position}).Line(ctx, now.Name), maxShown)
		}
		updates = append(updates, next)
	}
	return updates, err
}

func showUpdate(page *console.Page, next update) {
	now := time.Now().Format(time.TimeOnly)
	if next.Item != nil {
		page.Line("%s  %s", now, withEstimate(*next.Item))
	}
	if queue := next.Queue; queue != nil {
		page.Line("%s  the queue %s is %s and %s, with %d in line", now, queue.Name, queueState(*queue), queue.Health, queue.Depth)
		for _, notice := range queue.Notices {
			page.Line("%s  %s", now, notice)
		}
		itemTable(page, next.Line)
	}
	if len(next.Candidates) > 0 && len(next.front) > 0 {
		page.Line("%s  the candidates are:", now)
		trainTable(page, next.Candidates, next.front)
	}
}
