package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

var pipelineOperand = operand{name: "PIPELINE", complete: fromServer(func(ctx context.Context, api *client.Client, queue string) ([]client.Pipeline, error) {
	return api.Pipelines(ctx, queue)
}, func(p client.Pipeline) string { return p.Name })}

func (a *app) pipelineCommand() *cobra.Command {
	return group("pipeline", "Look at, check and start the files under .interlock/",
		a.pipelineListCommand(), a.pipelineShowCommand(), a.pipelineCheckCommand(), a.pipelineDispatchCommand())
}

func (a *app) pipelineListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the pipelines at the head of a queue's target", Example: "interlock pipeline list app"}
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		all, err := api.Pipelines(ctx, args[0])
		if err != nil {
			return err
		}
		return printList(a, all, "there are no pipelines; they are the YAML files under .interlock/ on the target", func(page *console.Page, all []client.Pipeline) {
			console.Table(page, console.Row{"pipeline", "on", "schedule", "dispatch", "problem"}, all, func(p client.Pipeline) console.Row {
				return console.Row{p.Name, strings.Join(p.On, ", "), describeSchedule(p.Schedule), onlyIf(p.Dispatch, "yes"), valueOf(p.Problem)}
			})
		})
	}))
}

func describeSchedule(s *client.Schedule) string {
	if s == nil {
		return ""
	}
	return joined(", ", s.Cron+" in "+s.TimeZone, onlyIf(!s.Enabled, "not enabled"))
}

func (a *app) pipelineShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Show a pipeline as the server reads it", Example: "interlock pipeline show app deploy"}
	return a.define(cmd, []operand{queueOperand, pipelineOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		all, err := api.Pipelines(ctx, args[0])
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(p client.Pipeline) bool { return p.Name == args[1] })
		if i < 0 {
			return fault.New(fault.NotFound, "the target of %s has no pipeline named %q", args[0], text.Clip(args[1], 80)).Try("interlock pipeline list %s", args[0])
		}
		return console.Print(a.out, all[i], func(page *console.Page) { showPipeline(page, all[i]) })
	}))
}

func showPipeline(page *console.Page, p client.Pipeline) {
	page.Fields(
		console.Row{"File:", p.File + ", since " + shortCommit(p.Commit)},
		console.Row{"Problem:", valueOf(p.Problem)},
		console.Row{"On:", strings.Join(p.On, ", ")},
		console.Row{"Branches:", strings.Join(p.Branches, ", ")},
		console.Row{"Tags:", strings.Join(p.Tags, ", ")},
		console.Row{"Schedule:", describeSchedule(p.Schedule)},
		console.Row{"Dispatch:", onlyIf(p.Dispatch, "yes")},
		console.Row{"Labels:", strings.Join(p.Labels, ", ")},
		console.Row{"Timeout:", onlyIf(p.TimeoutSeconds != nil, text.Duration(time.Duration(valueOf(p.TimeoutSeconds))*time.Second))},
		console.Row{"Digest:", p.Digest},
	)
	page.List("Inputs:", mapped(p.Inputs, func(input client.PipelineParameter) string {
		return joined("; ", joined(": ", input.Name, valueOf(input.Description)), onlyIf(input.Required, "required"),
			onlyIf(input.Default != nil, "by default "+valueOf(input.Default)), onlyIf(len(input.Choices) > 0, "one of "+strings.Join(input.Choices, ", ")))
	}))
	showCommands(page, p.Commands)
}

func showCommands(page *console.Page, commands []string) {
	if len(commands) > 0 {
		page.Heading("Commands:")
	}
	for _, command := range commands {
		page.Block("  $ " + strings.ReplaceAll(command, "\n", "\n    "))
	}
}

// awaitedDispatch is the API's PipelineRunPayload, with what the run printed.
type awaitedDispatch struct {
	Position string             `json:"position"`
	Number   int                `json:"number"`
	Output   client.CheckOutput `json:"output"`
	followedRun
}

func (a *app) pipelineDispatchCommand() *cobra.Command {
	var input client.DispatchPipelineInput
	cmd := &cobra.Command{
		Use:     "dispatch",
		Short:   "Start a pipeline on the target's head",
		Long:    "Start a pipeline whose file says \"dispatch: true\", on the target's head. Inputs are kept in the log, so give no secret.",
		Example: "interlock pipeline dispatch app deploy --input environment=staging --wait",
	}
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		name, value, found := strings.Cut(written, "=")
		if !found {
			return fmt.Errorf("%q is not NAME=VALUE", text.Clip(written, 80))
		}
		input.Inputs = append(input.Inputs, client.RunValueInput{Name: name, Value: value})
		return nil
	}}, "input", "give an input a value, as `NAME=VALUE` (repeatable)")
	wait := cmd.Flags().Bool("wait", false, "print its output as it runs, and exit 1 unless it passes")
	return a.define(cmd, []operand{queueOperand, pipelineOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue, input.Pipeline = args[0], args[1]
		result, err := api.DispatchPipeline(ctx, input)
		if err != nil {
			return err
		}
		if !*wait {
			return printLine(a, result, "Run %d is requested. Follow it with: interlock run output %s %[1]d --follow", result.Number, args[0])
		}
		a.out.Say("run %d is requested", result.Number)
		f := &runFollower{app: a, queue: args[0], number: result.Number}
		err = f.follow(ctx, api)
		return several(console.Print(a.out, awaitedDispatch{result.Position, result.Number, f.output, f.followed(err)}, f.showRest), f.verdict(err))
	}))
}
