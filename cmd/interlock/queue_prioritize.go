package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/policy"
)

func (a *app) queuePrioritizeCommand() *cobra.Command {
	var (
		input   client.PrioritizeItemInput
		flagged *client.Priority
	)
	priorities := spellAll(client.PriorityValues())
	cmd := &cobra.Command{
		Use:   "prioritize",
		Short: "Move an item in the line",
		Long: "Move an item in the line. This waives no check, and only an emergency stops a run.\n\n" +
			itemHelp + "\nPRIORITY is one of: " + strings.Join(priorities, ", ") + ".",
		Example: `interlock queue prioritize app my-branch high
interlock queue prioritize app hotfix --priority emergency --reason 'login is down'`,
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			input.Priority, err = chosenPriority(args[2:], flagged)
			return err
		},
	}
	priorityFlag(cmd, &flagged)
	reasonFlag(cmd, &input.Reason)
	operands := []operand{queueOperand, itemOperand, {name: "PRIORITY", optional: true, complete: completeWords(priorities...)}}
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue, input.Item = args[0], args[1]
		result, err := api.PrioritizeItem(ctx, input)
		if err != nil {
			return err
		}
		status := input.Item + " is queued"
		if result.Item != nil {
			status = itemStatus(*result.Item)
		}
		return printLine(a, result, "%s, with the priority %s", status, policy.Spell(input.Priority))
	}))
}

func chosenPriority(typed []string, flagged *client.Priority) (client.Priority, error) {
	switch {
	case len(typed) > 0 && flagged != nil:
		return "", errors.New("give PRIORITY or --priority, not both")
	case flagged != nil:
		return *flagged, nil
	case len(typed) == 0:
		return "", errors.New("missing PRIORITY")
	}
	return policy.ParseEnum(typed[0], client.PriorityValues())
}
