package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) proposalCommand() *cobra.Command {
	return group("proposal", "Look at and repeat the checks of changes that are not queued yet",
		a.proposalListCommand(), a.proposalShowCommand(), a.proposalCheckCommand(), a.proposalReadyCommand())
}

func (a *app) proposalListCommand() *cobra.Command {
	var filter client.ProposalFilter
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List a queue's open proposals, newest first",
		Long:    "List a queue's open proposals, newest first: its pull requests, and the branches that match\nproposals.branches in its policy.",
		Example: "interlock proposal list app\ninterlock proposal list app --closed --json",
	}
	cmd.Flags().BoolVar(&filter.Closed, "closed", false, "list the closed ones instead")
	limit := limitFlag(cmd)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		proposals, err := newest(a, api.Proposals(ctx, args[0], filter), *limit)
		if err != nil {
			return err
		}
		const none = "there are no such proposals; one is a pull request, or a branch that matches proposals.branches in the policy"
		return printList(a, proposals, none, func(page *console.Page, proposals []client.Proposal) {
			console.Table(page, console.Row{"change", "head", "ready", "state", "detail"}, proposals, func(p client.Proposal) console.Row {
				return console.Row{p.Change, shortCommit(p.Head), yesOrNo(p.Ready), string(p.State), valueOf(p.Detail)}
			})
		})
	}))
}

func yesOrNo(so bool) string {
	if so {
		return "yes"
	}
	return "no"
}
