package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) queueSubmissionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "submissions",
		Short:   "List a queue's tries at moving its target, newest first",
		Example: "interlock queue submissions app\ninterlock queue submissions app --limit 1 --json",
	}
	limit := limitFlag(cmd)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		submissions, err := newest(a, api.Submissions(ctx, args[0]), *limit)
		if err != nil {
			return err
		}
		return printList(a, submissions, "nothing has been submitted", submissionTable)
	}))
}

func submissionTable(page *console.Page, submissions []client.Submission) {
	header := console.Row{"submission", "prepared", "state", "from", "to", "changes", "detail"}
	console.Table(page, header, submissions, func(s client.Submission) console.Row {
		changes := text.List(mapped(s.Items, func(item client.ItemRef) string { return item.Change }), 3)
		return console.Row{
			shortID(s.ID), localTime(s.PreparedAt), string(s.State), shortCommit(s.ExpectedHead), shortCommit(s.Commit), changes,
			joined("; ", onlyIf(s.BreakGlass != nil, "by break-glass"), valueOf(s.Detail)),
		}
	})
}
