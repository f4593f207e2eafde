package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// maxCommitListBytes holds about 100,000 ids.
const maxCommitListBytes = 4 << 20

func (a *app) enablementStatusCommand() *cobra.Command {
	var (
		commits []string
		options client.LookupOptions
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say whether a queue is enabled now, or was for some commits",
		Long: `Say whether a queue is enabled now or, with --commit, whether it was for that commit and
what post-merge validation says of it. A COMMIT is a URI, an id, or 7 or more of its first digits.

Doubt is an error, never DISABLED: exits 1 if any commit has no answer.`,
		Example: `interlock enablement status app
interlock enablement status app --commit 3f9a1c07 --json | jq -r .enablement.state
git rev-list v1.2..main | interlock enablement status app --commit - --via-first-parent`,
		PreRunE: func(*cobra.Command, []string) error {
			if options.ViaFirstParent && len(commits) == 0 {
				return errors.New("--via-first-parent needs --commit")
			}
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&commits, "commit", nil, "ask about this `COMMIT`, or with - those on standard input (repeatable)")
	cmd.Flags().BoolVar(&options.ViaFirstParent, "via-first-parent", false, "answer for a side-branch commit by the commit that merged it")
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) (err error) {
		var status client.QueueStatus
		switch {
		case len(commits) == 0:
			status, err = api.Status(ctx, args[0])
		case len(commits) == 1 && commits[0] != "-":
			status, err = api.CommitStatus(ctx, args[0], commits[0], options)
		default:
			return a.printStatuses(ctx, api, args[0], commits, options)
		}
		if err != nil {
			return err
		}
		return console.Print(a.out, status, func(page *console.Page) { showStatus(page, status) })
	}))
}

func showStatus(page *console.Page, status client.QueueStatus) {
	change, tip := status.Enablement, ""
	if status.TipObservedAt != nil {
		tip = fmt.Sprintf("%s, as seen at %s", shortCommitOf(status.TipCommitURI), localTime(*status.TipObservedAt))
	}
	page.Fields(
		console.Row{"Commit:", shortCommitOf(status.CommitURI)},
		console.Row{"Merged by:", mergedBy(status)},
		console.Row{"Enablement:", enablementInBrief(change)},
		console.Row{"Set:", describeNote(client.Note{Actor: change.Actor, Reason: valueOf(change.Reason), At: time.UnixMilli(change.ChangedAtMs)})},
		console.Row{"Validation:", describeCoverage(status.Validation)},
		console.Row{"Target's tip:", tip},
		console.Row{"Queue's state:", string(status.OperationalState)},
	)
}

// mergedBy is empty unless another commit than the one asked about decided.
func mergedBy(status client.QueueStatus) string {
	if valueOf(status.AnsweredForCommitURI) == valueOf(status.CommitURI) {
		return ""
	}
	return shortCommitOf(status.AnsweredForCommitURI)
}

func describeCoverage(covered *client.CommitValidation) string {
	if covered == nil {
		return ""
	}
	switch run := covered.DecidedBy; {
	case run == nil:
		return string(covered.Coverage)
	case covered.Coverage == client.CoverageCoveredByLaterRun:
		return fmt.Sprintf("%s (attempt %d found %s %s)", covered.Coverage, run.Attempt, shortCommit(run.Commit), run.State)
	case covered.Coverage == client.CoveragePending:
		return fmt.Sprintf("%s (attempt %d is %s)", covered.Coverage, run.Attempt, run.State)
	default:
		return joined(": ", fmt.Sprintf("%s (attempt %d)", covered.Coverage, run.Attempt), valueOf(run.Detail))
	}
}

func (a *app) printStatuses(ctx context.Context, api *client.Client, queue string, typed []string, options client.LookupOptions) error {
	commits, err := a.expandCommits(typed)
	if err != nil {
		return err
	}
	results := []client.QueueStatusResult{}
	// Even an empty list is sent, so that a wrong queue is an error.
	for from := 0; from == 0 || from < len(commits); from += client.MaxCommits {
		answers, err := api.CommitStatuses(ctx, queue, commits[from:min(from+client.MaxCommits, len(commits))], options)
		if err != nil {
			return err
		}
		results = append(results, answers...)
	}
	return several(printList(a, results, "no commits were given", statusTable), unanswered(results))
}

// expandCommits puts the words of standard input in the place of "-".
func (a *app) expandCommits(typed []string) (commits []string, err error) {
	for _, commit := range typed {
		if commit != "-" {
			commits = append(commits, commit)
			continue
		}
		saved, err := a.readLimited("the list of commits", "-", maxCommitListBytes)
		if err != nil {
			return nil, err
		}
		list, err := policy.DecodeFile(saved)
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, "the list of commits is not text").Try("give one commit a line, as git rev-list does")
		}
		commits = append(commits, strings.Fields(list)...)
	}
	return commits, nil
}

func statusTable(page *console.Page, results []client.QueueStatusResult) {
	header := console.Row{"commit", "merged by", "enablement", "validation", "error"}
	console.Table(page, header, results, func(result client.QueueStatusResult) console.Row {
		if result.Error != nil {
			return console.Row{text.Clip(result.ChangeURI, 40), "", "", "", string(result.Error.Code) + ": " + result.Error.Message}
		}
		status := valueOf(result.Status)
		return console.Row{shortCommitOf(status.CommitURI), mergedBy(status), enablementInBrief(status.Enablement), describeCoverage(status.Validation), ""}
	})
}

func unanswered(results []client.QueueStatusResult) error {
	failed := slices.DeleteFunc(slices.Clone(results), func(result client.QueueStatusResult) bool { return result.Error == nil })
	if len(failed) == 0 {
		return nil
	}
	first := failed[0].Error
	message := fmt.Sprintf("there is no answer for %d of %s", len(failed), text.Count(len(results), "commit"))
	return &client.Error{Code: first.Code, Message: message, Hint: valueOf(first.Hint)}
}
