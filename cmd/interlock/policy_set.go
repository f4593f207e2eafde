package main

import (
	"context"
	"errors"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) policySetCommand() *cobra.Command {
	var input client.SetPolicyInput
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Change a queue's policy",
		Long: `Change a queue's policy. --policy replaces all of it; the other flags change only what
they name. Candidates are tested again if the change bears on what may land.`,
		Example: `interlock queue policy set app --check 'lint=make lint' --reason 'lint is clean now'
interlock queue policy set app --remove-check lint
interlock queue policy set app --policy interlock.yaml --expected-version 3`,
	}
	rules := addPolicyFlags(cmd)
	cmd.Flags().StringArrayVar(&rules.settings.RemoveChecks, "remove-check", nil, "stop requiring the check `NAME` (repeatable)")
	reasonFlag(cmd, &input.Reason)
	expectedVersionFlag(cmd, &input.ExpectedVersion, "the policy")
	completeFlag(cmd, "remove-check", completeChecks)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if reflect.ValueOf(*rules).IsZero() {
			return errors.New("no flag says what to change")
		}
		return nil
	}
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) (err error) {
		input.Queue = args[0]
		if input.Policy, err = a.policyInput(rules); err != nil {
			return err
		}
		result, err := api.SetPolicy(ctx, input)
		if err != nil {
			return err
		}
		defer a.sayNotices(result.Queue)
		return console.Print(a.out, result, func(page *console.Page) {
			page.Line("The policy of %s is set.", input.Queue)
			if queue := result.Queue; queue != nil {
				page.Fields(console.Row{"Policy:", policyInBrief(queue.Policy)}, console.Row{"Checks:", checksInBrief(queue.Policy.Checks)})
			}
		})
	}))
}
