package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) validationCommand() *cobra.Command {
	return group("validation", "Look at and repeat post-merge runs",
		a.validationListCommand(), a.validationShowCommand(), a.validationRerunCommand(), a.validationCancelCommand())
}

func (a *app) validationListCommand() *cobra.Command {
	var filter client.ValidationFilter
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List a queue's post-merge runs, newest first",
		Long:    "List a queue's post-merge runs, newest first, beneath its last green commit and any breakage.",
		Example: "interlock validation list app\ninterlock validation list app --state red --json",
	}
	enumFlag(cmd, "state", "only runs in this `STATE` (repeatable)", client.ValidationStateValues(), func(state client.ValidationState) {
		filter.States = append(filter.States, state)
	})
	limit := limitFlag(cmd)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		runs, err := newest(a, api.Validations(ctx, args[0], filter), *limit)
		if err != nil {
			return err
		}
		queue, err := api.Queue(ctx, args[0])
		if err != nil {
			return err
		}
		return console.Print(a.out, runs, func(page *console.Page) {
			page.Fields(
				console.Row{"Enablement:", enablementInBrief(queue.Enablement)},
				console.Row{"Last green:", cmp.Or(describeLastGreen(queue.LastGreen), "none")},
			)
			showBreakage(page, queue)
			switch {
			case len(runs) > 0:
				page.Heading("Runs:")
				validationTable(page, runs)
			case len(filter.States) > 0:
				page.Heading("There are no such runs.")
			default:
				page.Heading("There have been no runs.")
			}
		})
	}))
}

func validationTable(page *console.Page, runs []client.Validation) {
	header := console.Row{"attempt", "requested", "commit", "purpose", "state", "took", "detail"}
	console.Table(page, header, runs, func(run client.Validation) console.Row {
		return console.Row{
			strconv.Itoa(run.Attempt), localTime(run.RequestedAt), shortCommit(run.Commit), policy.Spell(run.Purpose), string(run.State),
			took(run.StartedAt, run.FinishedAt), valueOf(run.Detail),
		}
	})
}

func describeLastGreen(green *client.LastGreen) string {
	if green == nil {
		return ""
	}
	return fmt.Sprintf("%s, at %s", shortCommit(green.Commit), localTime(green.At))
}

// showBreakage adds nothing while the target is not red.
func showBreakage(page *console.Page, queue client.Queue) {
	breakage := queue.Breakage
	if breakage == nil {
		return
	}
	page.Heading("%s has been red since %s.", queue.Target, localTime(breakage.OpenedAt))
	switch bad := shortCommit(breakage.Bad); {
	case breakage.Culprit != nil:
		if breakage.State != client.BreakageStateFound {
			bad += " or an earlier one"
		}
		page.Line("  The first bad commit is %s, which landed with %s.", bad, breakage.Culprit.Change)
		page.Line("  Undo it with: interlock queue revert %s %s", queue.Name, shortID(breakage.Culprit.ID))
	case breakage.State == client.BreakageStateFound:
		page.Line("  The first bad commit is %s, which the queue did not land.", bad)
	case breakage.State == client.BreakageStateBisecting:
		page.Line("  The first bad commit is %s or an earlier one; the search has asked for %s.", bad, text.Count(breakage.Runs, "run"))
	default:
		page.Line("  %s.", joined(": ", "The first bad commit is "+bad+" or an earlier one", valueOf(breakage.Detail)))
	}
}
