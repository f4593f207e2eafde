package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) auditLineageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lineage",
		Short: "Show how a commit landed: revision, candidate, evidence, policy and push",
		Long: `Show how a commit landed. COMMIT is any commit that a landing brought to the target, or
a revision that was queued.

Exits 1 if the queue did not land it, and with --json then prints null.`,
		Example: "interlock audit lineage app 3f2a9c1",
	}
	return a.define(cmd, []operand{queueOperand, {name: "COMMIT"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		lineage, err := api.Lineage(ctx, args[0], args[1])
		if errors.Is(err, client.ErrNotLanded) {
			return several(console.Print[*client.Lineage](a.out, nil, func(*console.Page) {}), err)
		} else if err != nil {
			return err
		}
		return console.Print(a.out, lineage, func(page *console.Page) { showLineage(page, lineage) })
	}))
}

func showLineage(page *console.Page, l client.Lineage) {
	item, push := l.Item, l.Submission
	strategy := cmp.Or(valueOf(item.Strategy), l.Policy.Strategy)
	var company []string
	for _, other := range push.Items {
		if other.ID != item.ID {
			company = append(company, other.Change)
		}
	}
	page.Fields(
		console.Row{"Change:", joined(": ", item.Change, item.Title)},
		console.Row{"Revision:", l.Revision},
		console.Row{"Item:", fmt.Sprintf("%s, queued by %s at %s", shortID(item.ID), item.AdmittedBy, localTime(item.AdmittedAt))},
		console.Row{"Landed as:", fmt.Sprintf("%s on %s, by %s", valueOf(item.LandedCommit), l.Target, policy.Spell(strategy))},
		console.Row{cmp.Or(onlyIf(push.BreakGlass != nil, "Built as:"), "Tested as:"), fmt.Sprintf("%s, candidate %s (attempt %d)", push.Commit, shortCandidate(l.Candidate.ID), l.Candidate.Attempt)},
		console.Row{"Landed with:", text.List(company, 10)},
		console.Row{"Policy:", policyInBrief(l.Policy)},
		console.Row{"Submission:", fmt.Sprintf("%s, from %s, %s at %s",
			shortID(push.ID), shortCommit(push.ExpectedHead), push.State, localTime(valueOf(push.ResolvedAt)))},
	)
	if glass := push.BreakGlass; glass != nil {
		page.Line("BREAK_GLASS: %s landed it on their word, at %s: %s", glass.Actor, localTime(glass.At), glass.Reason)
		page.List("Missing:", glass.Missing)
	}
	if strategy == client.StrategyProviderNative {
		page.Line("The forge made the commit that landed. Its tree was compared with the tested one only afterwards.")
	}
	if len(l.Evidence) == 0 {
		page.Heading("The policy required no check of it.")
		return
	}
	page.Heading("Evidence:")
	console.Table(page, console.Row{"check", "status", "producer", "note", "url"}, l.Evidence, func(proof client.Proof) console.Row {
		note := joined("; ", onlyIf(proof.Quarantined, "quarantined"), onlyIf(proof.Attempt != l.Candidate.Attempt, "a rerun"), valueOf(proof.OverrideReason))
		return console.Row{proof.Check, string(proof.Status), proof.Producer, note, valueOf(proof.URL)}
	})
}
