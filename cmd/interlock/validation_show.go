package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

type validationDetail struct {
	client.Validation
	Evidence []evidenceDetail `json:"evidence"`
}

var attemptOperand = operand{name: "ATTEMPT", complete: fromServer(func(ctx context.Context, api *client.Client, queue string) ([]client.Validation, error) {
	return client.Collect(api.Validations(ctx, queue, client.ValidationFilter{}), defaultLimit)
}, func(run client.Validation) string { return strconv.Itoa(run.Attempt) })}

// readAttempt has cmd take its second argument as an attempt.
func readAttempt(cmd *cobra.Command, into *int) {
	addCheck(cmd, func(args []string) error {
		attempt, err := strconv.ParseUint(args[1], 10, 31)
		if err != nil {
			return fmt.Errorf("ATTEMPT is a number from \"validation list\", and %q is not", text.Clip(args[1], 80))
		}
		*into = int(attempt)
		return nil
	})
}

func (a *app) validationShowCommand() *cobra.Command {
	var attempt int
	cmd := &cobra.Command{Use: "show", Short: "Show a post-merge run and its checks", Example: "interlock validation show app 12 --output"}
	withOutput := cmd.Flags().Bool("output", false, "also print the output of its command checks")
	readAttempt(cmd, &attempt)
	return a.define(cmd, []operand{queueOperand, attemptOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		run, err := api.Validation(ctx, args[0], attempt)
		var outputs map[string]client.CheckOutput
		if err == nil && *withOutput {
			outputs, err = api.ValidationOutput(ctx, args[0], attempt)
		}
		if err != nil {
			return err
		}
		detail := validationDetail{run, withOutputs(run.Evidence, outputs)}
		return console.Print(a.out, detail, detail.show)
	}))
}

func (v validationDetail) show(page *console.Page) {
	base := valueOf(v.Base)
	if base == "" && v.StartedAt != nil {
		base = "none, since no ancestor was green"
	}
	page.Fields(
		console.Row{"Attempt:", fmt.Sprintf("%d (%s)", v.Attempt, policy.Spell(v.Purpose))},
		console.Row{"State:", joined(": ", string(v.State), valueOf(v.Detail))},
		console.Row{"Commit:", v.Commit},
		console.Row{"Base:", base},
		console.Row{"Branch:", valueOf(v.Branch)},
		console.Row{"Requested:", describeNote(client.Note{Actor: v.RequestedBy, At: v.RequestedAt})},
		console.Row{"Took:", took(v.StartedAt, v.FinishedAt)},
	)
	showEvidence(page, v.Evidence)
}
