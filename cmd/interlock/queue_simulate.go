package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) queueSimulateCommand() *cobra.Command {
	var input client.SimulateInput
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Build changes on the target's head and report conflicts, changing nothing",
		Long: `Build changes one after another on the target's head, and report conflicts.
Nothing is queued, tested or pushed. Exits 1 unless every change applies.`,
		Example: "interlock queue simulate app my-branch\ninterlock queue simulate app one two --strategy rebase",
	}
	strategyFlag(cmd, &input.Strategy)
	return a.define(cmd, []operand{queueOperand, changeOperand.many()}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue, input.Changes = args[0], args[1:]
		simulation, err := api.Simulate(ctx, input)
		if err != nil {
			return err
		}
		if err := console.Print(a.out, simulation, func(page *console.Page) { showSimulation(page, simulation) }); err != nil || simulation.Clean {
			return err
		}
		var stopped []string
		for _, step := range simulation.Steps {
			if step.Reason != nil {
				stopped = append(stopped, step.Change)
			}
		}
		return fault.New(fault.FailedPrecondition, "%s would not land", text.List(stopped, 5))
	}))
}

func showSimulation(page *console.Page, simulation client.Simulation) {
	page.Line("On the target at %s:", shortCommit(simulation.Base))
	console.Table(page, console.Row{"change", "revision", "strategy", "result"}, simulation.Steps, func(step client.SimulatedStep) console.Row {
		result := cmp.Or(why(step.Reason, step.Detail), "applies as "+shortCommit(valueOf(step.Commit)))
		return console.Row{step.Change, shortCommit(step.Revision), policy.Spell(step.Strategy), result}
	})
	for _, step := range simulation.Steps {
		page.List(step.Change+" conflicts in:", step.Conflicts)
	}
	if simulation.Commit != nil {
		page.Heading("The result changes %s. Checks that it would need: %s.",
			text.Count(len(simulation.Paths), "path"), cmp.Or(strings.Join(simulation.Checks, ", "), "none"))
	}
}
