package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
)

const maxShownPaths = 20

type candidateDetail struct {
	client.Candidate
	Paths           []string         `json:"paths"`
	Evidence        []evidenceDetail `json:"evidence"`
	EarlierEvidence []evidenceDetail `json:"earlierEvidence"`
}

func (a *app) candidateShowCommand() *cobra.Command {
	var (
		queue      string
		withOutput bool
	)
	cmd := &cobra.Command{
		Use:   "show",
		Short: "Show a candidate: its base, changes, paths and checks",
		Long: `Show a candidate. ID is its id or the start of it, its commit, its branch, or the branch
of a rerun.

With --json it has the base, the steps and every changed path, which is what outside CI
needs in order to test the whole candidate.`,
		Example: `interlock queue candidate show 3f9a1c07be52 --output
interlock queue candidate show "$(git rev-parse HEAD)" --json | jq -r '.paths[]'`,
	}
	cmd.Flags().StringVar(&queue, "queue", "", "look only in this `QUEUE`")
	cmd.Flags().BoolVar(&withOutput, "output", false, "also print the output of its command checks")
	completeFlag(cmd, "queue", completeQueues)
	return a.define(cmd, []operand{{name: "ID"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		detail, err := readCandidate(ctx, api, queue, args[0], withOutput)
		if err != nil {
			return err
		}
		if detail.Paths, err = api.CandidatePaths(ctx, detail.Queue.Name, detail.ID); err != nil {
			// To a program, no paths would mean that nothing needs testing. A person can do without them.
			if a.out.JSON {
				return err
			}
			a.out.Say("the changed paths could not be read: %v", err)
		}
		return console.Print(a.out, detail, detail.show)
	}))
}

func readCandidate(ctx context.Context, api *client.Client, queue, id string, withOutput bool) (candidateDetail, error) {
	candidate, err := api.Candidate(ctx, queue, id)
	var outputs map[string]client.CheckOutput
	var earlierOutputs []client.CheckOutput
	// Only the branch names this very attempt.
	if err == nil && withOutput {
		outputs, err = api.CandidateOutput(ctx, candidate.Queue.Name, candidate.Branch, 0)
	}
	if err == nil && withOutput && len(candidate.EarlierEvidence) > 0 {
		earlierOutputs, err = api.EarlierOutput(ctx, candidate.Queue.Name, candidate.Branch, 0)
	}
	earlier := withOutputs(candidate.EarlierEvidence, nil)
	for i := range min(len(earlier), len(earlierOutputs)) {
		if !earlier[i].Definition.External {
			earlier[i].Output = &earlierOutputs[i]
		}
	}
	return candidateDetail{Candidate: candidate, Evidence: withOutputs(candidate.Evidence, outputs), EarlierEvidence: earlier}, err
}

func (c candidateDetail) show(page *console.Page) {
	page.Fields(
		console.Row{"Candidate:", c.ID},
		console.Row{"Queue:", c.Queue.Name},
		console.Row{"State:", string(c.State)},
		console.Row{"Mergeability:", string(c.Mergeability)},
		console.Row{"Reason:", why(c.Reason, c.Detail)},
		console.Row{"Purpose:", joined(": ", policy.Spell(c.Purpose), c.Rationale)},
		console.Row{"Built on:", valueOf(c.ParentID)},
		console.Row{"Branch:", fmt.Sprintf("%s (attempt %d)", c.Branch, c.Attempt)},
		console.Row{"Reruns on:", strings.Join(c.RerunBranches, ", ")},
		console.Row{"Commit:", c.Commit},
		console.Row{"Base:", c.Base},
		console.Row{"Built:", localTime(c.BuiltAt)},
	)
	if len(c.Steps) > 0 {
		page.Heading("Changes:")
	}
	console.Table(page, console.Row{"change", "revision", "strategy", "commit", "note"}, c.Steps, func(step client.Step) console.Row {
		note := joined("; ", onlyIf(step.Inherited, "inherited"), onlyIf(step.LandedSince, "landed since"))
		return console.Row{step.Change, shortCommit(step.Revision), policy.Spell(step.Strategy), shortCommit(step.Commit), note}
	})
	page.List("Paths:", c.Paths[:min(len(c.Paths), maxShownPaths)])
	if len(c.Paths) > maxShownPaths {
		page.Line("  …and %d more, which --json lists", len(c.Paths)-maxShownPaths)
	}
	showEvidence(page, c.Evidence)
	showEarlierEvidence(page, c.EarlierEvidence)
}
