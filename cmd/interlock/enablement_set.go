package main

import (
	"context"
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

func (a *app) enablementCommand() *cobra.Command {
	return group("enablement", "Say which commits are owed post-merge validation",
		a.enablementSetCommand(client.EnablementStateEnabled, &cobra.Command{
			Use: "enable", Short: "Validate the target from its tip onward",
			Long: `Owe post-merge validation for the target's tip and all that follows it. The merge queue
itself works the same either way.`,
			Example: "interlock enablement enable app --reason 'the slow suite is stable'",
		}),
		a.enablementSetCommand(client.EnablementStateDisabled, &cobra.Command{
			Use: "disable", Short: "Stop validating the target from its tip onward",
			Long: `Owe no post-merge validation for the target's tip and all that follows it. Earlier commits
are still validated. To stop changes from landing, use "queue pause" instead.`,
			Example: "interlock enablement disable app --reason 'moving CI' --expected-version 2",
		}),
		a.enablementStatusCommand(), a.enablementHistoryCommand(), a.enablementRestartCommand(),
	)
}

func (a *app) enablementSetCommand(state client.EnablementState, cmd *cobra.Command) *cobra.Command {
	input := client.SetEnablementInput{State: state}
	reasonFlag(cmd, &input.Reason)
	expectedVersionFlag(cmd, &input.ExpectedVersion, "enablement")
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue = args[0]
		queue, err := api.Queue(ctx, input.Queue)
		if err != nil {
			return err
		}
		if input.ExpectedVersion == nil {
			// With a version, a request that arrives late cannot undo what someone did after it was sent.
			input.ExpectedVersion = &queue.Enablement.Version
		}
		result, err := api.SetEnablement(ctx, input)
		if err != nil {
			return err
		}
		verb := "is"
		if !result.Changed {
			verb = "was already"
		}
		printErr := printLine(a, result, "%s %s %s.", input.Queue, verb, enablementInBrief(result.Enablement))
		if state == client.EnablementStateEnabled && len(queue.Policy.PostMerge.Checks) == 0 {
			a.out.Say("nothing will run until its policy has a post-merge check")
			a.out.Try(addPostMergeCheckHint(input.Queue))
		}
		return printErr
	}))
}

func addPostMergeCheckHint(queue string) string {
	return fmt.Sprintf("interlock queue policy set %s --post-merge-check NAME=COMMAND", queue)
}

// shortCommitOf abbreviates the commit of a URI, and is empty for none.
func shortCommitOf(uri *string) string {
	if uri == nil {
		return ""
	}
	return shortCommit(path.Base(*uri))
}

func enablementInBrief(change client.Enablement) string {
	if change.EffectiveFromCommitURI == nil {
		return fmt.Sprintf("%s (version %d)", change.State, change.Version)
	}
	return fmt.Sprintf("%s from %s (version %d)", change.State, shortCommitOf(change.EffectiveFromCommitURI), change.Version)
}
