package main

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/archive"
	"github.com/interlock-mq/interlock/server"
)

// defineStoreCommand completes a command that works on the stores themselves, and on a file. Again is what to try after a break.
func (a *app) defineStoreCommand(cmd *cobra.Command, again string, move func(ctx context.Context, config server.Config, path string) error) *cobra.Command {
	var config server.Config
	storeFlags(cmd, &config)
	return a.define(cmd, []operand{fileOperand}, func(ctx context.Context, args []string) (err error) {
		if args[0] == "-" {
			return wrongUsage("FILE cannot be -, since it is read more than once")
		}
		if config.DataDir, err = dataFolder(config.DataDir); err != nil {
			return err
		}
		if config.Logger, err = a.logger("WARN"); err != nil {
			return err
		}
		ctx, stop := interruptible(ctx)
		defer stop()
		switch err = move(ctx, config, args[0]); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fault.New(fault.Cancelled, "interrupted").Try("%s", again)
		case errors.Is(err, eventstore.ErrUnavailable), client.CodeOf(err) == client.CodeUnavailable:
			return fault.New(fault.Unavailable, "%v", err).Try("%s", again)
		case errors.Is(err, archive.ErrDamaged), errors.Is(err, archive.ErrCutOff), errors.Is(err, archive.ErrOtherHistory):
			return fault.New(fault.FailedPrecondition, "%v", err)
		}
		return err
	})
}

// openArchive keeps two commands from working on one file, unless both only read it.
func openArchive(path string, flags, lock int) (*os.File, error) {
	file, err := openRegularFile("the export", path, flags)
	if err != nil {
		return nil, err
	}
	if errors.Is(syscall.Flock(int(file.Fd()), lock|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		_ = file.Close()
		return nil, fault.New(fault.FailedPrecondition, "another export or import is using %s", path).Try("wait for it to end")
	}
	return file, nil
}

func (a *app) archiveProgress() archive.Reporter {
	shown := &counter{app: a}
	return func(progress archive.Progress) { shown.count(string(progress.Phase), progress.Events, progress.Total) }
}

func (a *app) printMoved(verb string, summary archive.Summary) error {
	defer a.out.Say("the log does not carry secrets, check output, or the data folder's admin.token, audit.key and secret.key: " +
		"keep the folder and the database, or set each secret again")
	return console.Print(a.out, summary, func(page *console.Page) {
		page.Line("%s and verified %s of %s (sha256 %s).", verb, text.Count(int(summary.Events), "event"), text.Count(int(summary.Streams), "stream"), summary.SHA256)
	})
}
