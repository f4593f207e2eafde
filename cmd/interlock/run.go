package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/text"
)

var runOperand = operand{name: "RUN", complete: fromServer(func(ctx context.Context, api *client.Client, queue string) ([]client.PipelineRun, error) {
	return client.Collect(api.PipelineRuns(ctx, queue, client.RunFilter{}), defaultLimit)
}, func(run client.PipelineRun) string { return strconv.Itoa(run.Number) })}

func (a *app) runCommand() *cobra.Command {
	return group("run", "Look at and end the runs of pipelines", a.runListCommand(), a.runShowCommand(), a.runOutputCommand(), a.runCancelCommand(), a.runReleaseCommand())
}

// aboutRun completes a command whose operands are a queue and a run's number.
func (a *app) aboutRun(cmd *cobra.Command, act func(ctx context.Context, api *client.Client, queue string, number int) error) *cobra.Command {
	return a.define(cmd, []operand{queueOperand, runOperand}, func(ctx context.Context, args []string) error {
		number, err := strconv.ParseUint(args[1], 10, 31)
		if err != nil {
			return wrongUsage("RUN is a number from \"run list\", and %q is not", text.Clip(args[1], 80))
		}
		return online(func(ctx context.Context, api *client.Client, _ []string) error {
			return act(ctx, api, args[0], int(number))
		})(ctx, args)
	})
}

func (a *app) runListCommand() *cobra.Command {
	var filter client.RunFilter
	cmd := &cobra.Command{
		Use: "list", Short: "List the runs of a queue's pipelines, newest first",
		Example: "interlock run list app\ninterlock run list app deploy --state failed --json",
	}
	enumFlag(cmd, "state", "only runs in this `STATE` (repeatable)", client.RunStateValues(), func(state client.RunState) { filter.States = append(filter.States, state) })
	cmd.Flags().StringVar(&filter.Commit, "commit", "", "only runs on this `COMMIT`")
	limit := limitFlag(cmd)
	return a.define(cmd, []operand{queueOperand, pipelineOperand.orNone()}, online(func(ctx context.Context, api *client.Client, args []string) error {
		filter.Pipeline = strings.Join(args[1:], "")
		runs, err := newest(a, api.PipelineRuns(ctx, args[0], filter), *limit)
		if err != nil {
			return err
		}
		return printList(a, runs, "there are no such runs", func(page *console.Page, runs []client.PipelineRun) {
			header := console.Row{"run", "pipeline", "requested", "source", "ref", "commit", "state", "took", "detail"}
			console.Table(page, header, runs, func(run client.PipelineRun) console.Row {
				return console.Row{
					strconv.Itoa(run.Number), run.Pipeline, localTime(run.RequestedAt), runSource(run), runSubject(run), shortCommit(run.Commit),
					string(run.State), took(run.StartedAt, run.FinishedAt), valueOf(run.Detail),
				}
			})
		})
	}))
}

func runSource(run client.PipelineRun) string {
	switch run.Source {
	case client.RunSourceSchedule:
		return "schedule"
	case client.RunSourceDispatch:
		return "dispatch by " + run.RequestedBy
	}
	return valueOf(run.Event)
}

func runSubject(run client.PipelineRun) string {
	if run.PullRequest != nil {
		return fmt.Sprint("#", *run.PullRequest)
	}
	return strings.TrimPrefix(strings.TrimPrefix(run.Ref, "refs/heads/"), "refs/")
}

func (a *app) runShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Show a run", Example: "interlock run show app 12"}
	return a.aboutRun(cmd, func(ctx context.Context, api *client.Client, queue string, number int) error {
		run, err := api.PipelineRun(ctx, queue, number)
		if err != nil {
			return err
		}
		return console.Print(a.out, run, func(page *console.Page) {
			page.Fields(
				console.Row{"Run:", fmt.Sprintf("%d of %s", run.Number, run.Pipeline)},
				console.Row{"State:", joined(": ", string(run.State), valueOf(run.Detail))},
				console.Row{"Source:", joined(", for ", runSource(run), onlyIf(run.ScheduledFor != nil, localTime(valueOf(run.ScheduledFor))))},
				console.Row{"About:", runSubject(run)},
				console.Row{"Commit:", run.Commit},
				console.Row{"Requested:", localTime(run.RequestedAt)},
				console.Row{"Labels:", strings.Join(run.Labels, ", ")},
				console.Row{"Runner:", joined(", ", valueOf(run.Runner), onlyIf(run.Deliveries > 1, fmt.Sprint("on delivery ", run.Deliveries)))},
				console.Row{"Took:", took(run.StartedAt, run.FinishedAt)},
			)
			page.List("Inputs:", mapped(run.Inputs, func(input client.RunValue) string { return input.Name + "=" + input.Value }))
			showCommands(page, run.Commands)
		})
	})
}

func (a *app) runCancelCommand() *cobra.Command {
	var reason *string
	cmd := &cobra.Command{Use: "cancel", Short: "End a run, and stop its commands", Example: "interlock run cancel app 12 --reason 'wrong version'"}
	reasonFlag(cmd, &reason)
	return a.aboutRun(cmd, func(ctx context.Context, api *client.Client, queue string, number int) error {
		return a.printRunChange(api.CancelRun(ctx, client.CancelRunInput{Queue: queue, Number: number, Reason: reason}))
	})
}

func (a *app) runReleaseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "release", Short: "Let a run go on that was held as part of a possible loop", Example: "interlock run release app 12"}
	return a.aboutRun(cmd, func(ctx context.Context, api *client.Client, queue string, number int) error {
		return a.printRunChange(api.ReleaseRun(ctx, client.ReleaseRunInput{Queue: queue, Number: number}))
	})
}

func (a *app) printRunChange(result client.PipelineRunPayload, err error) error {
	switch {
	case err != nil:
		return err
	case result.Run == nil:
		return printLine(a, result, "The request about run %d is recorded.", result.Number)
	}
	return printLine(a, result, "Run %d is %s.", result.Number, result.Run.State)
}
