package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) incidentListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List a queue's incidents, newest first", Example: "interlock queue incident list app"}
	limit := limitFlag(cmd)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		incidents, err := newest(a, api.Incidents(ctx, args[0], client.IncidentFilter{}), *limit)
		if err != nil {
			return err
		}
		return printList(a, incidents, "there have been no incidents", incidentTable)
	}))
}

func openIncidents(ctx context.Context, api *client.Client, queue string) ([]client.Incident, error) {
	return client.Collect(api.Incidents(ctx, queue, client.IncidentFilter{Open: new(true)}), 0)
}

func incidentTable(page *console.Page, incidents []client.Incident) {
	console.Table(page, console.Row{"incident", "opened", "kind", "status", "detail"}, incidents, func(incident client.Incident) console.Row {
		status := "open"
		if incident.Closure != nil {
			status = "closed " + describeNote(*incident.Closure)
		}
		return console.Row{shortID(incident.ID), localTime(incident.OpenedAt), string(incident.Kind), status, incident.Detail}
	})
}
