package main

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/projections"
)

// maxShownPayload bounds a payload for people. JSON has all of it.
const maxShownPayload = 160

func (a *app) eventsCommand() *cobra.Command {
	var filter client.EventFilter
	cmd := &cobra.Command{
		Use:   "events",
		Short: "List the log's events, or follow them",
		Long: `List the log's events, oldest first: position, time, queue, name, actor and payload.

With --follow it goes on until interrupted, with no gap or repeat across outages, and
without --after prints only new events. With --json each line is then one value.`,
		Example: `interlock events --queue app --on item
interlock events --follow --on item.completed --json | jq -r .payload.change`,
	}
	eventNamesFlag(cmd, &filter.On)
	queueFlag(cmd, &filter.Queue)
	positionFlag(cmd, &filter.After, "after", "only events after this `POSITION`; 0 is the start of the log")
	following := cmd.Flags().Bool("follow", false, "wait for new events")
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		if *following {
			return a.followEvents(ctx, api, filter)
		}
		return a.listEvents(api.PastEvents(ctx, filter))
	}))
}

func eventNamesFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringSliceVar(into, "on", nil, "only events of this `NAME`: a noun such as item, or noun.action (repeatable)")
	names := projections.EventNames()
	nouns := slices.Compact(mapped(names, func(name string) string { return strings.Split(name, ".")[0] }))
	completeFlag(cmd, "on", completeWords(append(nouns, names...)...))
}

func queueFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "queue", "", "only the events of this `QUEUE`")
	completeFlag(cmd, "queue", completeQueues)
}

func (a *app) followEvents(ctx context.Context, api *client.Client, filter client.EventFilter) (err error) {
	fromNow := filter.After == ""
	if fromNow {
		if filter.After, err = api.LogEnd(ctx); err != nil {
			return err
		}
		a.out.Say("following the events after %s", filter.After)
	}
	events := func(ctx context.Context, again client.Reconnection) iter.Seq2[client.Event, error] {
		again.HasAnswered = fromNow
		return api.Events(ctx, filter, again)
	}
	return follow(ctx, a, events, func(event client.Event) error { return printEvent(a.out, event) })
}

// listEvents prints each event as it comes, since a log may be too long to hold.
func (a *app) listEvents(events iter.Seq2[client.Event, error]) error {
	out, array := a.out, &console.Array{Out: a.out}
	if a.out.JSON {
		out = &console.Console{Stdout: array, JSON: true}
	}
	for event, err := range events {
		if err == nil {
			err = printEvent(out, event)
		}
		if err != nil {
			return err
		}
	}
	if a.out.JSON {
		return array.Close()
	}
	if !a.out.HasResult() {
		a.out.Say("there are no such events")
	}
	return nil
}

func printEvent(out *console.Console, event client.Event) error {
	return console.Stream(out, event, func(page *console.Page) {
		page.Line("%s  %s  %s  %s  %s  %s", event.Position, localTime(event.At), cmp.Or(valueOf(event.Queue), "-"), event.Event, event.Actor,
			text.Clip(string(event.Payload), maxShownPayload))
	})
}
