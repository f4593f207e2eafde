package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) tokenCreateCommand() *cobra.Command {
	var input client.CreateTokenInput
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make a token, and print it",
		Long: `Make a token, and print it. It is never shown again. Its name is the actor of all that
is done with it.

  viewer     reads
  reporter   reads, and reports external checks
  runner     runs checks, and can do nothing else
  developer  reads, adds, retries, holds, removes and reproduces
  operator   as developer; also sets priorities, pauses, freezes and closes incidents
  admin      everything, including queues, policies, tokens and secrets`,
		Example: "interlock token create ci --role reporter\ninterlock token create release-bot --role operator > release-bot.token",
	}
	enumFlag(cmd, "role", "its `ROLE` (required)", client.AllRole, func(role client.Role) { input.Role = role })
	requireFlags(cmd, "role")
	return a.define(cmd, []operand{{name: "NAME"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Name = args[0]
		created, err := api.CreateToken(ctx, input)
		if lost, ok := errors.AsType[*client.Error](err); ok && lost.OutcomeUnknown {
			lost.Hint = "before making it again, run: interlock token revoke " + text.ShellWord(input.Name)
		}
		if err != nil {
			return err
		}
		defer a.out.Say("this is the only time that the token %s is shown; use it as INTERLOCK_TOKEN", input.Name)
		return printLine(a, created, "%s", created.Bearer)
	}))
}
