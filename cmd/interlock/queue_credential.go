package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) queueCredentialCommand() *cobra.Command {
	var none bool
	cmd := &cobra.Command{
		Use:     "credential",
		Short:   "Name the stored secret that signs in to a queue's repository",
		Example: "interlock queue credential app deploy-key\ninterlock queue credential app --none",
		PreRunE: func(_ *cobra.Command, args []string) error {
			if none == (len(args) == 2) {
				return errors.New("give either SECRET or --none")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&none, "none", false, "sign in with no secret")
	operands := []operand{queueOperand, {name: "SECRET", optional: true, complete: completeSecrets}}
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) error {
		input, with := client.SetCredentialInput{Queue: args[0]}, "no secret"
		if !none {
			input.Credential, with = &args[1], "the secret "+args[1]
		}
		result, err := api.SetCredential(ctx, input)
		if err != nil {
			return err
		}
		return printLine(a, result, "%s signs in with %s.", input.Queue, with)
	}))
}
