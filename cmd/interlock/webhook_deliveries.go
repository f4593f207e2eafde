package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
)

func (a *app) webhookDeliveriesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "deliveries", Short: "List a webhook's latest attempts", Example: "interlock webhook deliveries deploys"}
	limit := limitFlag(cmd)
	return a.define(cmd, []operand{webhookOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		all, err := api.WebhookDeliveries(ctx, args[0])
		if err != nil {
			return err
		}
		if *limit > 0 && len(all) > *limit {
			a.out.Say("these are the newest %d of %d; --limit 0 lists all", *limit, len(all))
			all = all[:*limit]
		}
		return printList(a, all, "nothing has been sent yet", func(page *console.Page, deliveries []client.WebhookDelivery) {
			console.Table(page, console.Row{"at", "event", "id", "attempt", "took", "result"}, deliveries, func(d client.WebhookDelivery) console.Row {
				attempt := "by hand"
				if d.Attempt != nil {
					attempt = strconv.Itoa(*d.Attempt)
				}
				return console.Row{localTime(d.At), d.Event, d.EventID, attempt, fmt.Sprint(d.DurationMs, " ms"), deliveryResult(d)}
			})
		})
	}))
}

func (a *app) webhookPingCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ping", Short: "Send a test message, and fail unless it is accepted", Example: "interlock webhook ping deploys"}
	return a.define(cmd, []operand{webhookOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		return a.printDelivery(api.PingOutgoingWebhook(ctx, client.PingOutgoingWebhookInput{Name: args[0]}))
	}))
}

func (a *app) webhookRedeliverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "redeliver", Short: "Send an event again, and fail unless it is accepted",
		Example: "interlock webhook redeliver deploys 6f1c2d9e-3b7a-4c58-9e21-0a4d8b5f7c33",
	}
	return a.define(cmd, []operand{webhookOperand, {name: "EVENT_ID"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		return a.printDelivery(api.RedeliverEvent(ctx, client.RedeliverEventInput{Name: args[0], EventID: args[1]}))
	}))
}

func (a *app) printDelivery(result client.WebhookDeliveryPayload, err error) error {
	if err != nil {
		return err
	}
	d := result.Delivery
	if d.Failure != nil {
		return several(console.Print(a.out, result, func(*console.Page) {}), fault.New(fault.FailedPrecondition, "%s was not delivered: %s", d.Event, *d.Failure))
	}
	return printLine(a, result, "%s was %s, in %d ms.", d.Event, deliveryResult(d), d.DurationMs)
}
