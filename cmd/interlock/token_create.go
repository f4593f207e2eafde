package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/access"
)

func (a *app) tokenCreateCommand() *cobra.Command {
	var input client.CreateTokenInput
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make a token, and print it",
		Long: `Make a token, and print it. It is never shown again. Its name is the actor of all that
is done with it.

` + rolesHelp,
		Example: `interlock token create ci --role reporter
interlock token create release-bot --grant app=operator --expires 90d > release-bot.token
interlock token create admin --role admin --tenant payments`,
	}
	rightsFlags(cmd, &input.Role, &input.Grants)
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		at, err := parseExpiry(written, time.Now())
		input.ExpiresAt = &at
		return err
	}}, "expires", "end it at a `TIME`, or after a duration such as 90d or 8h (default: never)")
	countFlag(cmd, "requests-per-minute", "allow it `N` requests a minute", func(n int) { input.RequestsPerMinute = &n })
	tenantFlag(cmd, &input.Tenant)
	return a.define(cmd, []operand{{name: "NAME"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Name = args[0]
		created, err := api.CreateToken(ctx, input)
		if lost, ok := errors.AsType[*client.Error](err); ok && lost.OutcomeUnknown {
			lost.Hint = "before making it again, run: " + access.RevokeCommand(valueOf(input.Tenant), input.Name)
		}
		if err != nil {
			return err
		}
		defer a.out.Say("this is the only time that the token %s is shown; use it as INTERLOCK_TOKEN", input.Name)
		return printLine(a, created, "%s", created.Bearer)
	}))
}

func parseExpiry(written string, now time.Time) (time.Time, error) {
	if lifetime, err := parseDuration(written); err == nil {
		return now.Add(lifetime), nil
	}
	at, err := parseTime(written, time.Local)
	if err != nil {
		return at, fmt.Errorf("%w, or a duration such as 90d", err)
	}
	return at, nil
}
