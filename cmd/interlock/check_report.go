package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/policy"
)

// resultWords are what CI scripts type.
var resultWords = []string{"pass", "fail", "error", "running", "skipped", "neutral"}

func (a *app) checkReportCommand() *cobra.Command {
	var input client.ReportCheckInput
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Report an external check on a candidate's commit",
		Long: `Report an external check on a candidate's commit. RESULT is one of:
` + strings.Join(resultWords, ", ") + `.

The token must be the one that the policy names as the check's producer. Always pass --ref:
a commit can be tested more than once, and the branch says which run this is.`,
		Example: `interlock check report app "$COMMIT" build pass --ref "$BRANCH"
interlock check report app "$COMMIT" build running --ref "$BRANCH" --url "$RUN_URL"
interlock check report app "$COMMIT" build fail --ref "$BRANCH" --detail '3 tests failed'`,
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			input.Status, err = reportedStatus(args[3])
			return err
		},
	}
	textFlag(cmd, &input.Ref, "ref", "the `BRANCH` that the run was started for")
	textFlag(cmd, &input.URL, "url", "the `URL` at which CI shows the run")
	textFlag(cmd, &input.Job, "job", "an `ID` that tells apart jobs which report under one name")
	textFlag(cmd, &input.Detail, "detail", "`TEXT` on the result")
	operands := []operand{
		queueOperand, {name: "COMMIT"}, {name: "NAME", complete: completeChecks}, {name: "RESULT", complete: completeWords(resultWords...)},
	}
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue, input.Commit, input.Check = args[0], args[1], args[2]
		result, err := api.ReportCheck(ctx, input)
		if err != nil {
			return err
		}
		return printLine(a, result, "%s", describeReport(input, result.Candidate))
	}))
}

// reportedStatus also takes the API's own words, such as PASSED.
func reportedStatus(typed string) (client.ReportedStatus, error) {
	if status, err := policy.ParseEnum(typed, client.ReportedStatusValues()); err == nil {
		return status, nil
	}
	word, err := policy.ParseEnum(typed, resultWords)
	if err != nil {
		return "", err
	}
	return policy.ParseEnum(word+"ed", client.ReportedStatusValues())
}

func describeReport(input client.ReportCheckInput, candidate *client.Candidate) string {
	if candidate == nil {
		return fmt.Sprintf("%s was reported as %s.", input.Check, input.Status)
	}
	for _, evidence := range candidate.Evidence {
		if evidence.Check == input.Check && evidence.Status == client.CheckStatusPending && evidence.RerunBranch != nil {
			return fmt.Sprintf("%s must be run again on candidate %s, from the branch %s.", input.Check, shortCandidate(candidate.ID), *evidence.RerunBranch)
		} else if evidence.Check == input.Check {
			return fmt.Sprintf("%s is %s on candidate %s, which is %s.", input.Check, evidence.Status, shortCandidate(candidate.ID), candidate.State)
		}
	}
	return fmt.Sprintf("Candidate %s does not need %s, so the report was ignored.", shortCandidate(candidate.ID), input.Check)
}
