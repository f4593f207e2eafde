package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/text"
)

// webhookFlags adds the flags that create and set share. An empty value clears a setting.
func webhookFlags(cmd *cobra.Command, input *client.SetOutgoingWebhookInput) {
	listFlag := func(into *[]string, name, usage string, split func(string) []string) {
		cmd.Flags().Var(parsedFlag{set: func(written string) error {
			*into = slices.DeleteFunc(append(append([]string{}, *into...), split(written)...), func(entry string) bool { return entry == "" })
			return nil
		}}, name, usage)
	}
	atCommas := func(written string) []string { return strings.Split(written, ",") }
	filledFlag(cmd, &input.URL, "url", "the receiver's `URL`, or - to read it from standard input")
	enumFlag(cmd, "format", "the `FORMAT` of what is sent (json at first)", client.WebhookFormatValues(), func(format client.WebhookFormat) { input.Format = &format })
	listFlag(&input.On, "on", "only events with this noun or whole `NAME` (repeatable)", atCommas)
	listFlag(&input.Paths, "path", "only changes that touch this `PATTERN` (repeatable)", func(pattern string) []string { return []string{pattern} })
	listFlag(&input.Owners, "owner", "only changes to the paths of this `OWNER` in CODEOWNERS (repeatable)", atCommas)
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		input.Queue = &written
		return nil
	}}, "queue", "only this `QUEUE`'s events")
	completeFlag(cmd, "queue", completeQueues)
}

// readWebhookURL keeps a URL that is a secret out of the shell's history.
func (a *app) readWebhookURL(input *client.SetOutgoingWebhookInput) error {
	if valueOf(input.URL) != "-" {
		return nil
	}
	url, err := a.readSecret("the URL", "-")
	input.URL = new(strings.TrimSpace(url))
	return err
}

func (a *app) webhookCreateCommand() *cobra.Command {
	var input client.SetOutgoingWebhookInput
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Subscribe a URL to events, and print its signing secret",
		Long: `Subscribe a URL to the events from now on, and print its signing secret. Neither the
secret nor the URL is ever shown again.

Without --on, json takes every event, and slack those that need a person's attention.`,
		Example: `interlock webhook create deploys --url https://deploy.example.com/hook --on item.completed
printenv SLACK_URL | interlock webhook create payments --url - --format slack --owner @acme/payments`,
	}
	webhookFlags(cmd, &input)
	requireFlags(cmd, "url")
	return a.define(cmd, []operand{{name: "NAME"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		if err := a.readWebhookURL(&input); err != nil {
			return err
		}
		created, err := api.CreateOutgoingWebhook(ctx, client.CreateOutgoingWebhookInput{
			Name: args[0], URL: valueOf(input.URL), Format: input.Format, On: input.On, Queue: input.Queue, Paths: input.Paths, Owners: input.Owners,
		})
		if lost, ok := errors.AsType[*client.Error](err); ok && lost.OutcomeUnknown {
			lost.Hint = "if it was made, get a secret with: interlock webhook set " + text.ShellWord(args[0]) + " --rotate-secret"
		}
		if err != nil {
			return err
		}
		defer a.out.Say("this is the only time that the signing secret is shown; to test the receiver, run: interlock webhook ping %s", args[0])
		return printLine(a, created, "%s", valueOf(created.Secret))
	}))
}

func (a *app) webhookSetCommand() *cobra.Command {
	var input client.SetOutgoingWebhookInput
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Change, pause or resume a webhook, or rotate its secret",
		Long: `Change, pause or resume a webhook, or rotate its secret. It keeps its place in the log.

A list that is given replaces the old one, and an empty value clears a filter.`,
		Example: `interlock webhook set deploys --on item.completed --on target.bypassed
interlock webhook set deploys --queue ''
interlock webhook set deploys --rotate-secret`,
	}
	webhookFlags(cmd, &input)
	pause := cmd.Flags().Bool("pause", false, "keep its events waiting")
	resume := cmd.Flags().Bool("resume", false, "send its events again, starting with those that waited")
	input.RotateSecret = cmd.Flags().Bool("rotate-secret", false, "print a new signing secret; the old one signs beside it for 24 hours")
	filledFlag(cmd, &input.SkipEvent, "skip", "pass over the event with this `ID`")
	return a.define(cmd, []operand{webhookOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		switch {
		case *pause && *resume:
			return wrongUsage("give --pause or --resume, not both")
		case *pause || *resume:
			input.Paused = pause
		case cmd.Flags().NFlag() == 0 || cmd.Flags().NFlag() == 1 && cmd.Flags().Changed("json"):
			return wrongUsage("no flag says what to change")
		}
		if err := a.readWebhookURL(&input); err != nil {
			return err
		}
		input.Name = args[0]
		result, err := api.SetOutgoingWebhook(ctx, input)
		if err != nil {
			return err
		}
		if result.Secret != nil {
			defer a.out.Say("this is the only time that the new secret is shown; the old one signs beside it for 24 hours")
			return printLine(a, result, "%s", *result.Secret)
		}
		return printLine(a, result, "The webhook %s is set%s.", input.Name, onlyIf(result.Webhook.Paused, ", and is paused"))
	}))
}
