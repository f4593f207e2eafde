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

// followedRun is what following adds to a result. Run is as last seen.
type followedRun struct {
	Run *client.PipelineRun `json:"run"`
	problems
}

type followedOutput struct {
	client.CheckOutput
	followedRun
}

func (a *app) runOutputCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "output", Short: "Print what a run has printed", Example: "interlock run output app 12 --follow"}
	following := cmd.Flags().Bool("follow", false, "go on until it ends, and exit 1 unless it passes")
	return a.aboutRun(cmd, func(ctx context.Context, api *client.Client, queue string, number int) error {
		if *following {
			f := &runFollower{app: a, queue: queue, number: number}
			err := f.follow(ctx, api)
			if f.run == nil {
				return err
			}
			return several(console.Print(a.out, followedOutput{f.output, f.followed(err)}, f.showRest), f.verdict(err))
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
	// run is nil until it has been read.
	run    *client.PipelineRun
	output client.CheckOutput
	shown  int
}

// follow waits for the run to end.
func (f *runFollower) follow(ctx context.Context, api *client.Client) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	// The first look is outside the poll, so that a wrong address fails at once.
	switch found, err := f.look(ctx, api); {
	case err != nil && ctx.Err() != nil:
		return whyEnded(ctx)
	case err != nil || found == finished:
		return err
	}
	return f.poll(ctx, api, 0, f.look)
}

func (f *runFollower) followed(cutShort error) followedRun {
	return followedRun{f.run, problemsOf(cutShort)}
}

func (f *runFollower) showRest(page *console.Page) { page.Block(f.output.Text[f.shown:]) }

// verdict is an error unless the run was followed to its end, and passed.
func (f *runFollower) verdict(cutShort error) error {
	switch {
	case cutShort != nil:
		return cutShort
	case f.run.State != client.RunStatePassed:
		return fault.New(fault.FailedPrecondition, "%s", runStatus(f.number, *f.run))
	}
	f.out.Say("%s", runStatus(f.number, *f.run))
	return nil
}

func (f *runFollower) look(ctx context.Context, api *client.Client) (progress, error) {
	// The state is read first, so the output of a run that has ended is whole.
	run, err := api.PipelineRun(ctx, f.queue, f.number)
	if err != nil {
		return unchanged, err
	}
	last := valueOf(f.run)
	if run.Deliveries != last.Deliveries {
		f.output, f.shown = client.CheckOutput{}, 0
	}
	if run.FinishedAt == nil && (run.State != last.State || run.Deliveries != last.Deliveries) {
		f.out.Say("%s", runStatus(f.number, run))
	}
	f.run = &run
	more, err := api.RunOutput(ctx, f.queue, f.number, f.output.NextOffset)
	if err != nil {
		return unchanged, err
	}
	f.output = client.CheckOutput{Text: f.output.Text + more.Text, NextOffset: more.NextOffset}
	if run.FinishedAt != nil {
		return finished, nil
	}
	whole := strings.LastIndexByte(f.output.Text, '\n') + 1
	if f.out.JSON || whole == f.shown {
		return unchanged, nil
	}
	lines := f.output.Text[f.shown:whole]
	f.shown = whole
	return moved, f.out.Show(func(page *console.Page) { page.Block(lines) })
}

func runStatus(number int, run client.PipelineRun) string {
	return fmt.Sprintf("run %d is %s", number, joined(": ", string(run.State), valueOf(run.Detail)))
}
