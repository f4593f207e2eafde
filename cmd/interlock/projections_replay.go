package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/projections"
)

func (a *app) projectionsReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Rebuild read models from the log",
		Long: `Rebuild the named read models, or all, from the log, and wait until the new tables
have replaced the old. Queries and landings go on meanwhile. The rebuild outlasts this
command, and a restart of the server.`,
		Example: "interlock projections replay\ninterlock projections replay item_status --no-wait",
	}
	noWait := cmd.Flags().Bool("no-wait", false, "return once the rebuild has begun")
	name := operand{name: "NAME", complete: completeWords(projections.Names()...)}
	return a.define(cmd, []operand{name.orNone().many()}, online(func(ctx context.Context, api *client.Client, names []string) error {
		result, err := api.ReplayProjections(ctx, client.ReplayProjectionsInput{Names: names})
		if err == nil && !*noWait {
			result.Projections, err = a.awaitSwitch(ctx, api, names, result.Projections)
		}
		if err != nil {
			return err
		}
		printErr := console.Print(a.out, result, func(page *console.Page) { projectionTable(page, result.Projections) })
		if *noWait {
			return printErr
		}
		return several(printErr, whyStopped(named(result.Projections, names)))
	}))
}

// named selects projections. No names select all.
func named(all []client.Projection, names []string) []client.Projection {
	return slices.DeleteFunc(slices.Clone(all), func(p client.Projection) bool { return len(names) > 0 && !slices.Contains(names, p.Name) })
}

// awaitSwitch returns all projections once none of the named is being rebuilt.
func (a *app) awaitSwitch(ctx context.Context, api *client.Client, names []string, all []client.Projection) ([]client.Projection, error) {
	shown := counter{app: a}
	task := "rebuilding " + text.Count(len(named(all, names)), "read model")
	stillRebuilding := func() bool {
		return slices.ContainsFunc(named(all, names), func(p client.Projection) bool {
			if p.Rebuild != nil {
				shown.count(task, p.Rebuild.Events, p.Rebuild.Total)
			}
			// A server that has just started shows BUILDING, until it has looked at its tables.
			return p.Rebuild != nil || p.State == client.ProjectionStateBuilding
		})
	}
	err := a.poll(ctx, api, 0, func(ctx context.Context, api *client.Client) (progress, error) {
		if !stillRebuilding() {
			return finished, nil
		}
		now, err := api.Projections(ctx)
		if err == nil {
			all = now
		}
		return unchanged, err
	})
	if errors.Is(err, errInterrupted) {
		err = fault.New(fault.Cancelled, "interrupted; the rebuild goes on").Try("interlock projections status")
	}
	return all, err
}
