// Interlock is a self-hosted merge queue. This is its server and its command line; docs/cli.md is the manual.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:]))
}

// app is what every command works with.
type app struct {
	stdin *os.File
	out   *console.Console
	// started is set once the command line has been accepted. Any error before that is wrong usage.
	started bool
}

// run runs one command line, and returns its exit status.
func run(ctx context.Context, args []string) int {
	a := &app{stdin: os.Stdin, out: &console.Console{Stdout: os.Stdout, Stderr: os.Stderr}}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if !a.started {
		// Parsing stops at the first mistake, which may come before --json.
		a.out.JSON = a.out.JSON || asksForJSON(args)
	}
	return a.fail(cmd, err)
}

func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// interruptible ends ctx at the first SIGINT or SIGTERM. A second one kills the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
