package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/sim"
)

type simOptions struct {
	// An empty path, such as an unset shell variable, must not pass for a flag that was left out.
	workloads, chart *string
	only, policies   []string
	seeds            int
}

func (a *app) simCommand() *cobra.Command {
	var options simOptions
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Compare the adaptive planner with other queues' rules, on simulated workloads",
		Long: `Run the real queue and its planner on a virtual clock, beside the rules that other merge
queues publish and an oracle. It needs no server, and the same input gives the same figures.

A file of workloads is a JSON object such as:

  {"team": {"changes": 2000, "per_hour": 6, "slots": 4, "ci_minutes": 15,
            "ci_sigma": 0.25, "bad": 0.05, "flake": 0.02, "clash": 0.01}}`,
		Example: `interlock sim --only busy
interlock sim --workloads ours.json --seeds 20 --svg waits.svg
interlock sim --policies adaptive,batch,speculative --json`,
	}
	filledFlag(cmd, &options.workloads, "workloads", "read the workloads from this JSON `FILE`, or - for standard input (default six standard ones)")
	filledFlag(cmd, &options.chart, "svg", "also draw a chart in this `FILE`")
	cmd.Flags().StringSliceVar(&options.only, "only", nil, "simulate only the workloads with these `NAMES`")
	cmd.Flags().StringSliceVar(&options.policies, "policies", nil,
		"simulate only these `POLICIES`, of "+text.List(sim.PolicyNames(), 20)+" (default all but speculative and batch)")
	cmd.Flags().IntVar(&options.seeds, "seeds", 5, "give the median of `N` draws of each workload")
	completeFlagWithPaths(cmd, "workloads")
	completeFlagWithPaths(cmd, "svg")
	completeFlag(cmd, "policies", completeWords(sim.PolicyNames()...))
	return a.define(cmd, nil, func(ctx context.Context, _ []string) error { return a.simulate(ctx, options) })
}

func (a *app) simulate(ctx context.Context, options simOptions) error {
	policies, err := sim.ChoosePolicies(options.policies)
	switch {
	case err != nil:
		return usageError{err}
	case options.seeds < 1 || options.seeds > sim.MaxSeeds:
		return wrongUsage("--seeds is %d, and must be from 1 to %d", options.seeds, sim.MaxSeeds)
	case valueOf(options.chart) == "-":
		return wrongUsage("--svg needs the name of a file")
	}
	workloads, err := a.readWorkloads(options)
	if err != nil {
		return err
	}
	// The chart's file is opened first, so that a wrong path is found before the wait.
	var chart *os.File
	if options.chart != nil {
		if chart, err = openFile("the chart", *options.chart, os.O_WRONLY|os.O_CREATE); err != nil {
			return err
		}
		defer chart.Close() //nolint:errcheck // It is closed again, with a check, once it has been written.
	}
	var results []sim.Result
	for i, workload := range workloads {
		if !a.out.JSON && len(workloads) > 1 {
			a.out.Say("simulating %s (%d of %d)", workload.Name, i+1, len(workloads))
		}
		compared, err := sim.Compare(ctx, workload, policies, options.seeds)
		if err != nil {
			return err
		}
		results = append(results, compared...)
	}
	if err := a.printResults(results, options.seeds); err != nil || chart == nil {
		return err
	}
	emptied := chart.Truncate(0)
	_, err = chart.Write(sim.Chart(results, options.seeds))
	if err := errors.Join(emptied, err, chart.Close()); err != nil {
		return fmt.Errorf("the chart cannot be written: %w", err)
	}
	return nil
}

func (a *app) readWorkloads(options simOptions) (workloads []sim.Workload, err error) {
	file := sim.StandardWorkloads
	if options.workloads != nil {
		if file, err = a.readLimited("the file of workloads", *options.workloads, sim.MaxFileBytes); err != nil {
			return nil, err
		}
	}
	if workloads, err = sim.ParseWorkloads(file); err != nil {
		return nil, err
	}
	return sim.Only(workloads, options.only)
}

func (a *app) printResults(results []sim.Result, seeds int) error {
	byName := map[string]map[string]*sim.Figures{}
	for _, result := range results {
		if byName[result.Workload] == nil {
			byName[result.Workload] = map[string]*sim.Figures{}
		}
		byName[result.Workload][result.Policy] = result.Figures
	}
	return console.Print(a.out, byName, func(page *console.Page) {
		page.Line("Simulated waits to land, in minutes. Each figure is the median of %s.", text.Count(seeds, "seed"))
		console.Table(page, console.Row{"workload", "policy", "p50", "p95", "CI minutes a change", "wrongly ejected"}, results, func(result sim.Result) console.Row {
			f := result.Figures
			if f == nil {
				return console.Row{result.Workload, result.Policy, "-", "-", "cannot keep up", ""}
			}
			return console.Row{
				result.Workload, result.Policy, fmt.Sprintf("%.1f", f.P50), fmt.Sprintf("%.1f", f.P95),
				fmt.Sprintf("%.1f", f.CIMinutesPerChange), fmt.Sprintf("%.2f%%", f.WronglyEjectedPercent),
			}
		})
		if slices.ContainsFunc(results, func(result sim.Result) bool { return result.Figures == nil }) {
			page.Line("To keep up is to land something, and to finish by horizon_minutes: by default 1.5 times the last arrival's time.")
		}
	})
}
