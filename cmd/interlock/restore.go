package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/backup"
)

type restoreResult struct {
	backup.Summary
	Frozen []queue.Key `json:"frozen"`
}

func (a *app) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Fill a new installation from a file that \"backup\" wrote",
		Long: `Verify FILE, and then fill an empty log, database and data folder from it. Name them with
the flags or variables that "serve" will be given. Stop every server first, the old ones
too. An interrupted restore can be run again.

Every queue is left FROZEN. Once a server runs, each finds what has landed since the
backup, and can be resumed only after that.`,
		Example: `interlock restore interlock.zip --data /var/lib/interlock
interlock restore interlock.zip --verify-only`,
	}
	var options server.RestoreOptions
	verifyOnly := cmd.Flags().Bool("verify-only", false, "check the file, and change nothing")
	cmd.Flags().BoolVar(&options.KeepLog, "keep-log", false, "restore all but the log, which has outlived the database")
	cmd.Flags().BoolVar(&options.WithoutSecrets, "without-secrets", false, "go on although no key here opens the backup's secrets")
	return a.defineStoreCommand(cmd, "run it again; no server starts until it has ended", func(ctx context.Context, config server.Config, typed string) error {
		file, err := openRegularFile("the backup", typed, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // It is only read.
		verified, err := a.verifyBackup(ctx, file)
		if err != nil {
			return err
		}
		if *verifyOnly {
			return console.Print(a.out, verified.Summary, func(page *console.Page) { showBackup(page, "Verified", verified.Summary) })
		}
		options.Report = a.archiveProgress()
		restored, err := server.Restore(ctx, config, verified, options)
		if err != nil {
			return err
		}
		result := restoreResult{verified.Summary, append([]queue.Key{}, restored.Frozen...)}
		return console.Print(a.out, result, func(page *console.Page) { showRestore(page, result, restored.KeptLog) })
	})
}

func showRestore(page *console.Page, result restoreResult, keptLog bool) {
	if keptLog {
		page.Line("Restored all but the log, as of %s. Set again any secret that has changed since.", localTime(result.TakenAt))
		return
	}
	page.Line("Restored %s and %s, as of %s, and froze %s.", text.Count(int(result.Log.Events), "event"),
		text.Count(int(result.Rows["secrets"]), "secret"), localTime(result.TakenAt), text.Count(len(result.Frozen), "queue"))
	page.Line("All that was done since is forgotten. Revoke tokens, and remove or hold items, again before you resume.")
	page.Heading("Next, start the server, and for each queue:")
	page.Line("  interlock queue wait QUEUE && interlock queue show QUEUE")
	page.Line("  interlock queue resume QUEUE")
}
