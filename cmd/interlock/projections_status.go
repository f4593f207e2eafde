package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
)

func (a *app) projectionsStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show where each read model stands",
		Long:    "Show where each read model stands. Exits 1 when one, or its rebuild, has stopped.",
		Example: "interlock projections status",
	}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		projections, err := api.Projections(ctx)
		if err != nil {
			return err
		}
		return several(printList(a, projections, "there are no read models", projectionTable), whyStopped(projections))
	}))
}

func whyStopped(projections []client.Projection) error {
	return several(mapped(projections, func(p client.Projection) error {
		if p.Error == nil {
			return nil
		}
		return fault.New(fault.FailedPrecondition, "%s has stopped: %s", p.Name, *p.Error).
			Try("run a release that can read that event, then: interlock projections replay %s", p.Name)
	})...)
}

func projectionTable(page *console.Page, projections []client.Projection) {
	console.Table(page, console.Row{"projection", "version", "state", "events", "position", "rebuild"}, projections, func(p client.Projection) console.Row {
		rebuild := ""
		if p.Rebuild != nil {
			rebuild = eventsOf(p.Rebuild.Events, p.Rebuild.Total)
		}
		return console.Row{p.Name, strconv.Itoa(p.Version), string(p.State), strconv.FormatInt(p.Events, 10), p.Position, rebuild}
	})
}
