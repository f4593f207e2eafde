package main

import (
	"context"
	"errors"
	"reflect"
	"slices"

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
interlock queue policy set app --post-merge-check 'slow=make test-slow'
interlock queue policy set app --policy interlock.yaml --expected-version 3`,
	}
	rules := addPolicyFlags(cmd)
	cmd.Flags().StringArrayVar(&rules.settings.RemoveChecks, "remove-check", nil, "stop requiring the check `NAME` (repeatable)")
	cmd.Flags().StringArrayVar(&rules.settings.RemovePostMergeChecks, "remove-post-merge-check", nil, "stop running the post-merge check `NAME` (repeatable)")
	reasonFlag(cmd, &input.Reason)
	expectedVersionFlag(cmd, &input.ExpectedVersion, "the policy")
	completeFlag(cmd, "remove-check", completeChecks)
	completeFlag(cmd, "remove-post-merge-check", completePostMergeChecks)
	addCheck(cmd, func([]string) error {
		if reflect.ValueOf(*rules).IsZero() {
			return errors.New("no flag says what to change")
		}
		return nil
	})
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) (err error) {
		input.Queue = args[0]
		if input.Policy, err = a.policyInput(rules); err != nil {
			return err
		}
		return a.setPolicy(ctx, api, input)
	}))
}

func (a *app) setPolicy(ctx context.Context, api *client.Client, input client.SetPolicyInput) error {
	before, err := api.Queue(ctx, input.Queue)
	if err != nil {
		return err
	}
	result, err := api.SetPolicy(ctx, input)
	if err != nil {
		return err
	}
	if input.Policy.File == nil {
		a.sayAbsent(input.Queue, "check", input.Policy.RemoveChecks, before.Policy.Checks)
		a.sayAbsent(input.Queue, "post-merge check", input.Policy.RemovePostMergeChecks, before.Policy.PostMerge.Checks)
	}
	defer a.sayAbsentProducers(ctx, api, result.Queue)
	defer a.sayNotices(result.Queue)
	if result.Queue == nil {
		return printLine(a, result, "The policy of %s is set.", input.Queue)
	}
	now, outcome := result.Queue.Policy, "has changed"
	if now.Version == before.Policy.Version {
		outcome = "is as it was"
	}
	return console.Print(a.out, result, func(page *console.Page) {
		page.Line("The policy of %s %s.", input.Queue, outcome)
		page.Fields(console.Row{"Policy:", policyInBrief(now)}, console.Row{"Checks:", checksInBrief(now.Checks)}, postMergeField(now))
	})
}

// sayAbsent tells of a possible typing mistake. Removing a check that is not there succeeds, so that a repeat is safe.
func (a *app) sayAbsent(queue, kind string, removed []string, had []client.Check) {
	for _, name := range removed {
		if !slices.ContainsFunc(had, func(check client.Check) bool { return check.Name == name }) {
			a.out.Say("%s had no %s %q to remove", queue, kind, name)
		}
	}
}
