package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) validationRerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun",
		Short: "Run the post-merge checks on a commit of the target, as a new attempt",
		Long: `Run the post-merge checks on a commit of the target, as a new attempt. Earlier results stay
on record. A commit that is already waiting or running is left to that run.`,
		Example: "interlock validation rerun app 3f9a1c07",
	}
	return a.define(cmd, []operand{queueOperand, {name: "COMMIT"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.RerunValidation(ctx, client.RerunValidationInput{Queue: args[0], Commit: args[1]})
		if err != nil {
			return err
		}
		run := result.Validation
		if run == nil {
			return printLine(a, result, "A run of %s was requested.", args[1])
		}
		return console.Print(a.out, result, func(page *console.Page) {
			page.Line("Attempt %d on %s is %s.", run.Attempt, shortCommit(run.Commit), run.State)
			page.Line("See it with: interlock validation show %s %d", args[0], run.Attempt)
		})
	}))
}
