package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) scheduleCommand() *cobra.Command {
	enable := &cobra.Command{
		Use:   "enable",
		Short: "Let a pipeline's schedule fire",
		Long: `Let a pipeline's schedule fire. Any committer can write one, so it does nothing until an admin enables it,
and any change of the pipeline disables it again.`,
		Example: "interlock schedule enable app nightly",
	}
	disable := &cobra.Command{Use: "disable", Short: "Stop a pipeline's schedule", Example: "interlock schedule disable app nightly"}
	return group("schedule", "Look at and enable pipelines' schedules", a.scheduleListCommand(), a.scheduleSetCommand(enable, true), a.scheduleSetCommand(disable, false))
}

func (a *app) scheduleListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the pipelines that have a schedule", Example: "interlock schedule list app"}
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		all, err := api.Pipelines(ctx, args[0])
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(p client.Pipeline) bool { return p.Schedule == nil })
		return printList(a, all, "no pipeline has a schedule", func(page *console.Page, all []client.Pipeline) {
			console.Table(page, console.Row{"pipeline", "cron", "time zone", "enabled", "next"}, all, func(p client.Pipeline) console.Row {
				s, enabled := p.Schedule, "no"
				if s.Enabled {
					enabled = "by " + valueOf(s.EnabledBy)
				}
				return console.Row{p.Name, s.Cron, s.TimeZone, enabled, onlyIf(s.NextAt != nil, localTime(valueOf(s.NextAt)))}
			})
		})
	}))
}

func (a *app) scheduleSetCommand(cmd *cobra.Command, enabled bool) *cobra.Command {
	input := client.SetScheduleInput{Enabled: enabled}
	if enabled {
		filledFlag(cmd, &input.Digest, "digest", "only if the pipeline still has this `DIGEST`, from \"pipeline show\"")
	}
	return a.define(cmd, []operand{queueOperand, pipelineOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue, input.Pipeline = args[0], args[1]
		result, err := api.SetSchedule(ctx, input)
		if err != nil {
			return err
		}
		return console.Print(a.out, result, func(page *console.Page) {
			p := valueOf(result.Pipeline)
			if next := valueOf(p.Schedule).NextAt; next != nil {
				page.Line("The schedule of %s is enabled, and fires next at %s.", input.Pipeline, localTime(*next))
				showCommands(page, p.Commands)
			} else {
				page.Line("The schedule of %s is disabled.", input.Pipeline)
			}
		})
	}))
}
