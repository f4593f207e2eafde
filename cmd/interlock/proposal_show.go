package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

type proposalDetail struct {
	client.Proposal
	Evidence []evidenceDetail `json:"evidence"`
}

var proposalOperand = operand{name: "CHANGE", complete: fromServer(func(ctx context.Context, api *client.Client, queue string) ([]client.Proposal, error) {
	return client.Collect(api.Proposals(ctx, queue, client.ProposalFilter{}), defaultLimit)
}, func(p client.Proposal) string { return p.Change })}

func (a *app) proposalShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Show a proposal and its checks", Example: "interlock proposal show app feature/search --output"}
	withOutput := cmd.Flags().Bool("output", false, "also print the output of its checks")
	return a.define(cmd, []operand{queueOperand, proposalOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		proposal, err := api.Proposal(ctx, args[0], args[1])
		var outputs map[string]client.CheckOutput
		if err == nil && *withOutput {
			outputs, err = api.ProposalOutput(ctx, args[0], args[1])
		}
		if err != nil {
			return err
		}
		detail := proposalDetail{proposal, withOutputs(proposal.Evidence, outputs)}
		return console.Print(a.out, detail, detail.show)
	}))
}

func (p proposalDetail) show(page *console.Page) {
	closed := ""
	if p.ClosedAt != nil {
		closed = localTime(*p.ClosedAt)
	}
	page.Fields(
		console.Row{"Proposal:", joined(" ", p.Change, valueOf(p.Title))},
		console.Row{"Page:", valueOf(p.URL)},
		console.Row{"State:", joined(": ", string(p.State), valueOf(p.Detail))},
		console.Row{"Ready:", yesOrNo(p.Ready)},
		console.Row{"Head:", p.Head},
		console.Row{"Merged with:", valueOf(p.Base)},
		console.Row{"Closed:", closed},
	)
	showEvidence(page, p.Evidence)
}
