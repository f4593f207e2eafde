package main

import (
	"context"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/server"
)

func (a *app) logImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Fill an event log from a file that \"log export\" wrote",
		Long: `Verify FILE, append what the log lacks of it, and compare the two. The log must be empty,
or hold a beginning of the same history, so an interrupted import can be run again.

Name the log with the flags or variables that "serve" will be given. That server must
not be running, and must then be started once with --rebuild-read-models.`,
		Example: `interlock log import backup.jsonl
interlock log import backup.jsonl --eventstore-url 'esdb://localhost:2113?tls=false'`,
	}
	const again = "run it again before a server is started on that log, and it continues where it stopped"
	return a.defineStoreCommand(cmd, again, func(ctx context.Context, config server.Config, path string) error {
		file, err := openArchive(path, os.O_RDONLY, syscall.LOCK_SH)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // It is only read.
		a.out.Say("importing into %s", logName(config))
		summary, err := server.ImportLog(ctx, config, file, a.archiveProgress())
		if err != nil {
			return err
		}
		defer a.out.Say("read models and saved positions belong to the old log: start the server once with --rebuild-read-models")
		return a.printMoved("Imported", summary)
	})
}
