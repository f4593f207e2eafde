package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) incidentCloseCommand() *cobra.Command {
	var input client.CloseIncidentInput
	cmd := &cobra.Command{
		Use:     "close",
		Short:   "Close an incident, recording what was found",
		Long:    "Close an incident, recording what was found. The queue stays frozen until it is resumed.",
		Example: "interlock queue incident close app 5b1e09c2 --reason 'a hook reset main; it has been removed'",
	}
	cmd.Flags().StringVar(&input.Reason, "reason", "", "`TEXT` that says what was found (required)")
	requireFlags(cmd, "reason")
	operands := []operand{queueOperand, {name: "ID", complete: completeIncidents}}
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue, input.Incident = args[0], args[1]
		result, err := api.CloseIncident(ctx, input)
		if err != nil {
			return err
		}
		return printLine(a, result, "The incident %s is closed. If the queue is still frozen, run: interlock queue resume %s", input.Incident, input.Queue)
	}))
}
