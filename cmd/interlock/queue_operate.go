package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) queueOperateCommands() []*cobra.Command {
	return []*cobra.Command{
		a.operateCommand(client.OperationalStatePaused, &cobra.Command{
			Use: "pause", Short: "Land nothing, but go on admitting and testing",
			Example: "interlock queue pause app --reason 'release in progress'\ninterlock queue pause app --allow-hotfixes",
		}),
		a.operateCommand(client.OperationalStateDrainOnly, &cobra.Command{
			Use: "drain", Short: "Admit nothing, but land what is queued",
			Example: "interlock queue drain app --reason 'moving the repository'",
		}),
		a.operateCommand(client.OperationalStateFrozen, &cobra.Command{
			Use: "freeze", Short: "Start no check and land nothing",
			Example: "interlock queue freeze app --reason 'main is broken'",
		}),
		a.operateCommand(client.OperationalStateActive, &cobra.Command{
			Use: "resume", Short: "Admit, test and land again",
			Example: "interlock queue resume app\ninterlock queue resume app --expected-version 4",
		}),
	}
}

func (a *app) operateCommand(state client.OperationalState, cmd *cobra.Command) *cobra.Command {
	input := client.SetOperationalStateInput{State: state}
	reasonFlag(cmd, &input.Reason)
	if state == client.OperationalStatePaused {
		input.AllowHotfixes = cmd.Flags().Bool("allow-hotfixes", false, "still test and land changes with the priority emergency")
	}
	expectedVersionFlag(cmd, &input.ExpectedVersion, "the operational state")
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue = args[0]
		if input.ExpectedVersion == nil {
			// With a version, a request that arrives late cannot undo what someone did after it was sent.
			queue, err := api.Queue(ctx, input.Queue)
			if err != nil {
				return err
			}
			input.ExpectedVersion = &queue.OperationalVersion
		}
		result, err := api.SetOperationalState(ctx, input)
		if err != nil {
			return err
		}
		return console.Print(a.out, result, func(page *console.Page) {
			if queue := result.Queue; queue != nil && queue.OperationalState == state {
				page.Line("%s is %s%s (version %d).", input.Queue, state, onlyIf(queue.PauseAllowsHotfixes, " for all but emergencies"), queue.OperationalVersion)
			} else {
				page.Line("%s was set to %s.", input.Queue, state)
			}
			if result.Pending {
				page.Line("This is pending: a push had already been decided, and may still move the target.")
			}
		})
	}))
}
