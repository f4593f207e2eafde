package main

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

type itemStory struct {
	client.ExplainedItem
	Timeline []client.Transition `json:"timeline"`
}

type queueStory struct {
	client.Queue
	Items []client.ExplainedItem `json:"items"`
}

func (a *app) queueExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Say why an item is where it is, and what it waits for",
		Long: `Say why an item is where it is, what it waits for, and all that has happened to it.
Without ITEM, give the queue's notices and a sentence on each item in line or set aside.

` + itemHelp,
		Example: "interlock queue explain app my-branch\ninterlock queue explain app",
	}
	return a.define(cmd, []operand{queueOperand, itemOperand.orNone()}, online(func(ctx context.Context, api *client.Client, args []string) error {
		if len(args) == 1 {
			return a.explainQueue(ctx, api, args[0])
		}
		return a.explainItem(ctx, api, args[0], args[1])
	}))
}

func (a *app) explainItem(ctx context.Context, api *client.Client, queue, name string) error {
	item, err := api.Explain(ctx, queue, name)
	if err != nil {
		return err
	}
	timeline, err := client.Collect(api.Timeline(ctx, queue, item.ID), 0)
	if err != nil {
		return err
	}
	return console.Print(a.out, itemStory{item, timeline}, func(page *console.Page) {
		explanationOf(page, item)
		page.Heading("Timeline of item %s, revision %s (%s):", shortID(item.ID), shortCommit(item.Revision), item.Title)
		console.Table(page, console.Row{"when", "event", "actor", "state", "detail"}, timeline, func(step client.Transition) console.Row {
			return console.Row{localTime(step.At), step.Event, step.Actor, string(step.State), valueOf(step.Detail)}
		})
	})
}

func explanationOf(page *console.Page, item client.ExplainedItem) {
	explanation := item.Explanation
	page.Heading("%s", explanation.Summary)
	for _, detail := range explanation.Details {
		page.Line("  %s", detail)
	}
	if undone := item.Reverts; undone != nil {
		page.Line("  It reverts %s (item %s).", undone.Change, shortID(undone.ID))
	}
	if revert := item.RevertedBy; revert != nil {
		page.Line("  Its revert is %s (item %s).", revert.Change, shortID(revert.ID))
	}
	page.List("Conflicts in:", item.Conflicts)
	page.List("It waits for:", explanation.WaitsFor)
	if explanation.Advice != nil {
		page.Heading("%s", *explanation.Advice)
	}
}

func (a *app) explainQueue(ctx context.Context, api *client.Client, name string) error {
	queue, err := api.Queue(ctx, name)
	if err != nil {
		return err
	}
	items, err := client.Collect(api.Explanations(ctx, name), 0)
	if err != nil {
		return err
	}
	place := func(item client.ExplainedItem) int { return cmp.Or(valueOf(item.Position), math.MaxInt) }
	slices.SortStableFunc(items, func(a, b client.ExplainedItem) int { return cmp.Compare(place(a), place(b)) })
	return console.Print(a.out, queueStory{queue, items}, func(page *console.Page) {
		page.Line("%s is %s and %s, with %d in line and %d set aside.", name, queueState(queue), queue.Health, queue.Depth, queue.SetAside)
		page.List("Notices:", queue.Notices)
		page.List("Items:", mapped(items, func(item client.ExplainedItem) string {
			estimate := landingEstimate(item.Item)
			return item.Explanation.Summary + onlyIf(estimate != "", " It should land at "+estimate+".")
		}))
	})
}
