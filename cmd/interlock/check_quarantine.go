package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) checkQuarantineCommand() *cobra.Command {
	return a.quarantineCommand(&cobra.Command{
		Use:   "quarantine",
		Short: "Let a check run without stopping anything",
		Long: `Let a check run without stopping anything. Its results are still awaited and recorded, and
the audit report marks a landing on which it did not pass as OVERRIDDEN. This changes the
policy, so candidates are tested again.`,
		Example: "interlock check quarantine app e2e --reason 'fails one run in five'",
	}, func(check string) client.PolicyInput { return client.PolicyInput{QuarantineChecks: []string{check}} })
}

func (a *app) checkUnquarantineCommand() *cobra.Command {
	return a.quarantineCommand(&cobra.Command{
		Use:     "unquarantine",
		Short:   "Require a quarantined check to pass again",
		Example: "interlock check unquarantine app e2e --reason 'the race is fixed'",
	}, func(check string) client.PolicyInput { return client.PolicyInput{UnquarantineChecks: []string{check}} })
}

func (a *app) quarantineCommand(cmd *cobra.Command, amendment func(check string) client.PolicyInput) *cobra.Command {
	var reason *string
	reasonFlag(cmd, &reason)
	requireFlags(cmd, "reason")
	return a.define(cmd, []operand{queueOperand, checkOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		if strings.TrimSpace(valueOf(reason)) == "" {
			return wrongUsage("--reason is empty")
		}
		return a.setPolicy(ctx, api, client.SetPolicyInput{Queue: args[0], Policy: amendment(args[1]), Reason: reason})
	}))
}
