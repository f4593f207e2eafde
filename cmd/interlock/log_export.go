package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/archive"
	"github.com/interlock-mq/interlock/server"
)

func (a *app) logExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the whole event log to a file, to move it",
		Long: `Write the whole event log to FILE, and read it back. The server may be running.
Run again on the same file, it continues an interrupted export, or brings a complete
one up to date.

Name the log with the flags or variables of "serve". Without either URL, it is that of
the running server, or else the one in the data folder's private Postgres.`,
		Example: `interlock log export backup.jsonl
interlock log export backup.jsonl --eventstore-url 'esdb://localhost:2113?tls=false'`,
	}
	return a.defineStoreCommand(cmd, "run it again, and it continues where it stopped", func(ctx context.Context, config server.Config, path string) error {
		source, err := openLogSource(ctx, config, cmd.Flags().Changed("data"))
		if err != nil {
			return err
		}
		defer source.release()
		if err := refuseEmpty(ctx, source); err != nil {
			return err
		}
		a.out.Say("exporting %s", source.name)
		summary, err := a.exportLog(ctx, source, path)
		if err != nil {
			return err
		}
		return a.printMoved("Exported", summary)
	})
}

// refuseEmpty keeps a backup of the wrong store from looking like a good one. A server's log is never empty.
func refuseEmpty(ctx context.Context, source logSource) error {
	for _, err := range source.ReadAll(ctx, eventstore.Start) {
		return err
	}
	return fault.New(fault.FailedPrecondition, "%s is empty", source.name).Try("if the server is started with --eventstore-url, give that here too")
}

func (a *app) exportLog(ctx context.Context, source archive.Source, path string) (archive.Summary, error) {
	file, err := openArchive(path, os.O_RDWR|os.O_CREATE, syscall.LOCK_EX)
	if err != nil {
		return archive.Summary{}, err
	}
	defer file.Close() //nolint:errcheck // Sync reports what closing would.
	report := a.archiveProgress()
	if _, err := archive.Resume(ctx, source, file, report); err != nil {
		return archive.Summary{}, err
	}
	if err := file.Sync(); err != nil {
		return archive.Summary{}, fmt.Errorf("write the export: %w", err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return archive.Summary{}, fmt.Errorf("read the export back: %w", err)
	}
	return archive.Verify(ctx, file, report)
}
