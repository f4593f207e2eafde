package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
)

func (a *app) candidateListCommand() *cobra.Command {
	var filter client.CandidateFilter
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List a queue's candidates, newest first",
		Example: "interlock queue candidate list app\ninterlock queue candidate list app --state validating --json",
	}
	enumFlag(cmd, "state", "only candidates in this `STATE` (repeatable)", client.CandidateStateValues(), func(state client.CandidateState) {
		filter.States = append(filter.States, state)
	})
	limit := limitFlag(cmd)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		candidates, err := newest(a, api.Candidates(ctx, args[0], filter), *limit)
		if err != nil {
			return err
		}
		return printList(a, candidates, "there are no such candidates", candidateTable)
	}))
}

func candidateTable(page *console.Page, candidates []client.Candidate) {
	header := console.Row{"candidate", "built", "state", "purpose", "commit", "changes", "reason"}
	console.Table(page, header, candidates, func(c client.Candidate) console.Row {
		var own []string
		for _, step := range c.Steps {
			if !step.Inherited {
				own = append(own, step.Change)
			}
		}
		changes := joined(" on ", changesInBrief(own), shortCandidate(valueOf(c.ParentID)))
		return console.Row{
			shortCandidate(c.ID), localTime(c.BuiltAt), string(c.State), policy.Spell(c.Purpose), shortCommit(c.Commit), changes, why(c.Reason, c.Detail),
		}
	})
}
