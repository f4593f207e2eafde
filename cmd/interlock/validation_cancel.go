package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) validationCancelCommand() *cobra.Command {
	var input client.CancelValidationInput
	cmd := &cobra.Command{
		Use:     "cancel",
		Short:   "End a waiting or running post-merge run",
		Long:    "End a waiting or running post-merge run. That does not make its commit red. One that has ended stays as it is.",
		Example: "interlock validation cancel app 12 --reason 'the test cluster is down'",
	}
	reasonFlag(cmd, &input.Reason)
	readAttempt(cmd, &input.Attempt)
	return a.define(cmd, []operand{queueOperand, attemptOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue = args[0]
		result, err := api.CancelValidation(ctx, input)
		if err != nil {
			return err
		}
		if run := result.Validation; run != nil && run.State != client.ValidationStateCancelled {
			return printLine(a, result, "Attempt %d had already ended, and stays %s.", run.Attempt, run.State)
		}
		return printLine(a, result, "Attempt %d is %s.", input.Attempt, client.ValidationStateCancelled)
	}))
}
