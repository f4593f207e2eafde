package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
)

type runWithOutput struct {
	client.PipelineRun
	Output client.CheckOutput `json:"output"`
}

func (a *app) runOutputCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "output", Short: "Print what a run has printed", Example: "interlock run output app 12 --follow"}
	following := cmd.Flags().Bool("follow", false, "go on until it ends, and exit 1 unless it passes")
	return a.aboutRun(cmd, func(ctx context.Context, api *client.Client, queue string, number int) error {
		if *following {
			return a.followRun(ctx, api, queue, number)
		}
		output, err := api.RunOutput(ctx, queue, number, 0)
		if err != nil {
			return err
		}
		return console.Print(a.out, output, func(page *console.Page) { page.Block(output.Text) })
	})
}

// runFollower gathers a run's output, and shows people each line once it is whole.
type runFollower struct {
	*app
	queue  string
	number int
	runWithOutput
	shown int
}

// followRun waits for a run to end. With --json it prints one value then.
func (a *app) followRun(ctx context.Context, api *client.Client, queue string, number int) error {
	f := &runFollower{app: a, queue: queue, number: number}
	// The first look is outside the poll, so that a wrong address fails at once.
	found, err := f.look(ctx, api)
	if err == nil && found != finished {
		err = a.poll(ctx, api, 0, f.look)
	}
	if err == nil {
		err = console.Print(a.out, f.runWithOutput, func(page *console.Page) { page.Block(f.Output.Text[f.shown:]) })
	}
	if err != nil {
		return err
	}
	if f.State != client.RunStatePassed {
		return fault.New(fault.FailedPrecondition, "%s", runStatus(number, f.PipelineRun))
	}
	a.out.Say("%s", runStatus(number, f.PipelineRun))
	return nil
}

func (f *runFollower) look(ctx context.Context, api *client.Client) (progress, error) {
	// The state is read first, so the output of a run that has ended is whole.
	run, err := api.PipelineRun(ctx, f.queue, f.number)
	if err != nil {
		return unchanged, err
	}
	if run.Deliveries != f.Deliveries {
		f.Output, f.shown = client.CheckOutput{}, 0
	}
	if run.FinishedAt == nil && (run.State != f.State || run.Deliveries != f.Deliveries) {
		f.out.Say("%s", runStatus(f.number, run))
	}
	f.PipelineRun = run
	more, err := api.RunOutput(ctx, f.queue, f.number, f.Output.NextOffset)
	if err != nil {
		return unchanged, err
	}
	f.Output = client.CheckOutput{Text: f.Output.Text + more.Text, NextOffset: more.NextOffset}
	if run.FinishedAt != nil {
		return finished, nil
	}
	whole := strings.LastIndexByte(f.Output.Text, '\n') + 1
	if f.out.JSON || whole == f.shown {
		return unchanged, nil
	}
	lines := f.Output.Text[f.shown:whole]
	f.shown = whole
	return moved, console.Stream(f.out, f.runWithOutput, func(page *console.Page) { page.Block(lines) })
}

func runStatus(number int, run client.PipelineRun) string {
	return fmt.Sprintf("run %d is %s", number, joined(": ", string(run.State), valueOf(run.Detail)))
}
