package main

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/demo"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/server/datadir"
)

const (
	minDemoCheckTime = 100 * time.Millisecond
	maxDemoCheckTime = 10 * time.Minute
)

func (a *app) demoCommand() *cobra.Command {
	options := demo.Options{CheckTime: 8 * time.Second, Version: version()}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a real queue at work, in a throwaway folder",
		Long: `Run a real server in a throwaway folder, and queue a stream of real branches of a small
repository: most sound, some broken, conflicting or flaky. Open the link that it prints to
watch them. Ctrl-C ends it with a summary, and removes all that it made.`,
		Example: `interlock demo
interlock demo --changes 20 --exit`,
	}
	cmd.Flags().StringVar(&options.Listen, "listen", "127.0.0.1:0", "the `HOST:PORT` to listen on; port 0 takes a free one")
	countFlag(cmd, "changes", "queue `N` changes, instead of a stream without end", func(n int) { options.Changes = n })
	cmd.Flags().BoolVar(&options.Exit, "exit", false, "end once all of --changes have landed or been set aside")
	durationFlag(cmd, &options.CheckTime, "check-time", "the `DURATION` of the slowest check, which sets the pace")
	return a.define(cmd, nil, func(ctx context.Context, _ []string) error {
		switch {
		case options.Changes == 0 && cmd.Flags().Changed("changes"):
			return wrongUsage("--changes cannot be 0")
		case options.Changes == 0 && options.Exit:
			return wrongUsage("--exit needs --changes N, since the stream has no end without it")
		case options.CheckTime < minDemoCheckTime || options.CheckTime > maxDemoCheckTime:
			return wrongUsage("--check-time must be from %s to %s", minDemoCheckTime, text.Duration(maxDemoCheckTime))
		}
		return a.demo(ctx, options)
	})
}

func (a *app) demo(ctx context.Context, options demo.Options) (err error) {
	if options.Logger, err = a.logger("ERROR"); err != nil {
		return err
	}
	// A second Ctrl-C, a closed terminal and a closed pipe are caught too, since each would leave the folder behind.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	options.Ready = func(site demo.Site) { a.out.Aside(func(page *console.Page) { welcomeToDemo(page, site) }) }
	options.Narrate = func(outcome demo.Outcome) { a.out.Say("%s", narration(outcome)) }
	a.out.Say("starting a server and a private Postgres in a throwaway folder")
	summary, err := demo.Run(ctx, options)
	if err != nil {
		return err
	}
	return console.Print(a.out, summary, func(page *console.Page) { summarizeDemo(page, summary) })
}

func welcomeToDemo(page *console.Page, site demo.Site) {
	page.Line("Watch the queue at %s", site.SignInURL)
	page.Heading("That link signs you in once. Ctrl-C ends the demo, and removes all of this:")
	page.Fields(
		console.Row{"Repository:", site.Repo},
		console.Row{"Admin token:", datadir.Dir(site.DataDir).AdminTokenPath()},
		console.Row{"Command line:", "INTERLOCK_DATA=" + text.ShellWord(site.DataDir) + " " + text.ShellWord(os.Args[0]) + " queue show " + site.Queue},
	)
}

func narration(outcome demo.Outcome) string {
	if outcome.LandedCommit != nil {
		return outcome.Change + " landed as " + shortCommit(*outcome.LandedCommit) + " after " + text.Duration(outcome.Wait().Round(time.Second))
	}
	return outcome.Change + " is " + string(outcome.State) + strings.TrimSuffix(": "+valueOf(outcome.Detail), ": ")
}

func summarizeDemo(page *console.Page, summary demo.Summary) {
	page.Line("")
	page.Line("%s landed, %d did not, and %d still waited.", text.Count(len(summary.Landed), "change"), len(summary.NotLanded), summary.InLine)
	if len(summary.Landed) > 0 {
		page.Line("The median wait to land was %s.", text.Duration(summary.MedianWait().Round(time.Second)))
	}
	page.List("Not landed:", mapped(summary.NotLanded, narration))
}
