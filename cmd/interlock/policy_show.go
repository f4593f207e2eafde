package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) policyShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Print a queue's policy as a YAML file",
		Example: "interlock queue policy show app > interlock.yaml",
	}
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		queue, err := api.Queue(ctx, args[0])
		if err != nil {
			return err
		}
		return console.Print(a.out, queue.Policy, func(page *console.Page) { page.Block(queue.Policy.File) })
	}))
}
