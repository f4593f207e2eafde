package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

var webhookOperand = operand{name: "NAME", complete: fromServer(func(ctx context.Context, api *client.Client, _ string) ([]client.OutgoingWebhook, error) {
	return api.OutgoingWebhooks(ctx)
}, func(webhook client.OutgoingWebhook) string { return webhook.Name })}

func (a *app) webhookCommand() *cobra.Command {
	return group("webhook", "Send events to other systems, and notifications to Slack",
		a.webhookCreateCommand(), a.webhookListCommand(), a.webhookShowCommand(), a.webhookSetCommand(), a.webhookDeleteCommand(),
		a.webhookPingCommand(), a.webhookDeliveriesCommand(), a.webhookRedeliverCommand())
}

func (a *app) webhookListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the outgoing webhooks", Example: "interlock webhook list"}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		webhooks, err := api.OutgoingWebhooks(ctx)
		if err != nil {
			return err
		}
		return printList(a, webhooks, "there are no webhooks", func(page *console.Page, webhooks []client.OutgoingWebhook) {
			console.Table(page, console.Row{"webhook", "host", "format", "events", "queue", "state"}, webhooks, func(w client.OutgoingWebhook) console.Row {
				return console.Row{w.Name, w.Host, policy.Spell(w.Format), webhookEvents(w), valueOf(w.Queue), webhookState(w)}
			})
		})
	}))
}

func (a *app) webhookShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Show a webhook's settings, and how it fares", Example: "interlock webhook show deploys"}
	return a.define(cmd, []operand{webhookOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		w, err := api.OutgoingWebhook(ctx, args[0])
		if err != nil {
			return err
		}
		var last, next string
		if d := w.LastDelivery; d != nil {
			last = fmt.Sprintf("%s %s at %s: %s", d.Event, d.EventID, localTime(d.At), deliveryResult(*d))
		}
		if w.NextAttemptAt != nil {
			next = localTime(*w.NextAttemptAt)
		}
		return console.Print(a.out, w, func(page *console.Page) {
			page.Fields(
				console.Row{"Webhook:", w.Name}, console.Row{"Host:", w.Host}, console.Row{"Format:", policy.Spell(w.Format)},
				console.Row{"Events:", webhookEvents(w)}, console.Row{"Queue:", valueOf(w.Queue)},
				console.Row{"Paths:", strings.Join(w.Paths, ", ")}, console.Row{"Owners:", strings.Join(w.Owners, ", ")},
				console.Row{"State:", webhookState(w)}, console.Row{"Last attempt:", last}, console.Row{"Next attempt:", next},
				console.Row{"Created:", localTime(w.CreatedAt) + " by " + w.CreatedBy},
			)
		})
	}))
}

func (a *app) webhookDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete", Short: "End a webhook, and drop what it has not been sent", Example: "interlock webhook delete deploys"}
	return a.define(cmd, []operand{webhookOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.DeleteOutgoingWebhook(ctx, client.DeleteOutgoingWebhookInput{Name: args[0]})
		if err != nil {
			return err
		}
		return printLine(a, result, "The webhook %s is deleted.", result.Name)
	}))
}

func webhookEvents(w client.OutgoingWebhook) string {
	return cmp.Or(strings.Join(w.On, ", "), onlyIf(w.Format == client.WebhookFormatSlack, "those that need attention"), "all")
}

func webhookState(w client.OutgoingWebhook) string {
	switch {
	case w.Paused:
		return "paused"
	case w.Failures > 0:
		return "failing, after " + text.Count(w.Failures, "attempt")
	}
	return "active"
}

func deliveryResult(d client.WebhookDelivery) string {
	return cmp.Or(valueOf(d.Failure), "accepted with "+strconv.Itoa(valueOf(d.Status)))
}
