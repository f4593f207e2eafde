package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) queueAnalyticsCommand() *cobra.Command {
	var filter client.AnalyticsFilter
	cmd := &cobra.Command{
		Use:   "analytics",
		Short: "Count a queue's waits, failures, flakes and wasted CI time",
		Long: `Count what a queue did in a period of at most 366 days. Without --since, that is the
7 days before --until, or before now.`,
		Example: "interlock queue analytics app\ninterlock queue analytics app --since 30d --bucket 1d",
	}
	periodFlags(cmd, &filter.Period)
	durationFlag(cmd, &filter.Bucket, "bucket", "also list the period in parts of this `DURATION`, such as 1h or 1d")
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		if !filter.Since.IsZero() && filter.Until.IsZero() {
			filter.Until = commandStart
		}
		analytics, err := api.Analytics(ctx, args[0], filter)
		if err != nil {
			return err
		}
		return console.Print(a.out, analytics, func(page *console.Page) {
			showTotals(page, analytics.Totals)
			showCauses(page, analytics)
			if filter.Bucket != 0 {
				showBuckets(page, analytics.Buckets)
			}
		})
	}))
}

func showTotals(page *console.Page, f client.Figures) {
	rows := []console.Row{
		{"period", localTime(f.Since) + " to " + localTime(f.Until)},
		{"landed", fmt.Sprintf("%s, %.1f a day", text.Count(f.Landed, "change"), f.LandedPerDay)},
	}
	if f.Landed > 0 {
		rows = append(rows,
			console.Row{"wait", "median " + span(f.MedianWaitSeconds) + ", 95th percentile " + span(f.P95WaitSeconds)},
			console.Row{"landings", fmt.Sprintf("%d, with %.2f changes each", f.Landings, valueOf(f.LandedPerLanding))})
	}
	if f.Runs > 0 {
		rows = append(rows,
			console.Row{"runs", fmt.Sprintf("%d, landing %.2f changes each", f.Runs, valueOf(f.LandedPerRun))},
			console.Row{"CI time", fmt.Sprintf("%s, of which %s wasted (%.1f%%)", span(&f.CISeconds), span(&f.WastedCISeconds), 100*valueOf(f.WastedShare))})
	}
	page.Fields(append(rows,
		console.Row{"ejected", strconv.Itoa(f.Ejected)},
		console.Row{"bypasses", fmt.Sprintf("%d, %.1f%% of the target's moves", f.Bypasses, 100*valueOf(f.BypassRate))})...)
}

func showCauses(page *console.Page, analytics client.Analytics) {
	page.List("Ejected for:", mapped(analytics.FailureCauses, func(cause client.FailureCause) string {
		return fmt.Sprintf("%s: %d", cause.Reason, cause.Ejected)
	}))
	page.List("CI time wasted for:", mapped(analytics.WasteCauses, func(cause client.WasteCause) string {
		return fmt.Sprintf("%s: %s in %s", cause.Reason, span(&cause.CISeconds), text.Count(cause.Runs, "run"))
	}))
	if len(analytics.Checks) == 0 {
		return
	}
	page.Heading("Checks:")
	header := console.Row{"check", "runs", "reruns", "deterministic", "suspected flaky", "infrastructure", "time"}
	console.Table(page, header, analytics.Checks, func(c client.CheckFigures) console.Row {
		counts := mapped([]int{c.Runs, c.Reruns, c.Deterministic, c.SuspectedFlaky, c.Infrastructure}, strconv.Itoa)
		return append(append(console.Row{c.Name}, counts...), span(&c.CISeconds))
	})
}

func showBuckets(page *console.Page, buckets []client.Figures) {
	page.Heading("Over time:")
	header := console.Row{"from", "landed", "median wait", "p95 wait", "ejected", "runs", "CI time", "wasted"}
	console.Table(page, header, buckets, func(f client.Figures) console.Row {
		return console.Row{
			localTime(f.Since), strconv.Itoa(f.Landed), span(f.MedianWaitSeconds), span(f.P95WaitSeconds),
			strconv.Itoa(f.Ejected), strconv.Itoa(f.Runs), span(&f.CISeconds), span(&f.WastedCISeconds),
		}
	})
}

// span writes a number of seconds as a duration, and null as nothing.
func span(seconds *float64) string {
	if seconds == nil {
		return ""
	}
	return time.Duration(*seconds * float64(time.Second)).Round(time.Second).String()
}
