package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) auditReportCommand() *cobra.Command {
	var period client.Period
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Say how each of the target's commits got there",
		Long: `Walk the target's first-parent commits as git has them now, and say how each got there.
A commit counts in the period in which it arrived, whatever date it carries. Without
--since, the period begins when the queue was created.

Exits 0 whatever it finds.`,
		Example: "interlock audit report app\ninterlock audit report app --since 2030-01-01 --until 2030-04-01",
	}
	periodFlags(cmd, &period)
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		report, err := api.AuditReport(ctx, args[0], period)
		if err != nil {
			return err
		}
		return console.Print(a.out, report, func(page *console.Page) { showReport(page, report) })
	}))
}

func showReport(page *console.Page, report client.AuditReport) {
	console.Table(page, console.Row{"commit", "arrived", "standing", "author", "title", "detail"}, report.Commits, func(c client.AuditedCommit) console.Row {
		return console.Row{shortCommit(c.Commit), localTime(c.ArrivedAt), string(c.Standing), c.Author.Name, text.Clip(c.Title, 60), c.Detail}
	})
	page.List("Commits were removed by another hand:", mapped(report.Rewrites, describeBypass))
	page.Heading("%s is at %s, and has %s from the period:", report.Target, shortCommit(report.Head), text.Count(len(report.Commits), "commit"))
	page.Fields(mapped(report.Counts, func(count client.StandingCount) console.Row {
		return console.Row{string(count.Standing), strconv.Itoa(count.Count)}
	})...)
}
