package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/backup"
	"github.com/interlock-mq/interlock/server/datadir"
)

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Write all that cannot be rebuilt to one file",
		Long: `Write the event log, secrets, check output, webhooks' cursors and the keys to FILE, and
read it back. The server may be running. An earlier backup at FILE is replaced only by
one that has been verified.

The file holds the keys, so whoever has it can read every secret. With --without-keys it
does not, and a restore needs secret.key from elsewhere.

Name the stores with the flags or variables of "serve". Without --database-url they are
those of the running server, or else the data folder's private Postgres.`,
		Example: `interlock backup interlock.zip
interlock backup interlock.zip --without-keys --database-url postgres://interlock@db.example.com/interlock`,
	}
	withoutKeys := cmd.Flags().Bool("without-keys", false, "leave out secret.key and audit.key")
	return a.defineStoreCommand(cmd, "run it again", func(ctx context.Context, config server.Config, typed string) error {
		path, err := backupPath(typed)
		if err != nil {
			return err
		}
		source, err := openBackupSource(ctx, config, cmd.Flags().Changed("data"))
		if err != nil {
			return err
		}
		defer source.release()
		if !*withoutKeys {
			if source.Keys, err = server.ReadKeys(config, source.auditKey); err != nil {
				return err
			}
		}
		summary, err := a.writeBackup(ctx, source.Source, path)
		if err != nil {
			return err
		}
		return console.Print(a.out, summary, func(page *console.Page) { showBackup(page, "Backed up and verified", summary) })
	})
}

// backupPath refuses to replace a file that is no backup.
func backupPath(typed string) (string, error) {
	path, err := absolutePath(typed)
	info, missing := os.Stat(path)
	if err != nil || missing != nil {
		return path, err
	}
	if !info.Mode().IsRegular() || info.Size() > 0 && !backup.LooksLikeOne(path) {
		return "", fault.New(fault.AlreadyExists, "%s exists, and is not a backup", typed).Try("name another file")
	}
	return filepath.EvalSymlinks(path)
}

type backupSource struct {
	backup.Source
	// auditKey is that of the server that is asked, and empty when the stores are read directly.
	auditKey string
	release  func()
}

func openBackupSource(ctx context.Context, config server.Config, folderWasGiven bool) (backupSource, error) {
	if config.DatabaseURL == "" {
		api, err := runningServer(datadir.Dir(config.DataDir), folderWasGiven)
		if err != nil {
			return backupSource{}, err
		}
		if api != nil {
			answering, err := api.Server(ctx)
			return backupSource{backup.Source{Log: servedLog{api}, Tables: api.StoredTables}, answering.AuditKey, func() {}}, err
		}
	}
	source, release, err := server.ReadStores(ctx, config)
	return backupSource{Source: source, release: release}, err
}

func (a *app) writeBackup(ctx context.Context, source backup.Source, path string) (backup.Summary, error) {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return backup.Summary{}, fault.New(fault.InvalidArgument, "the backup cannot be written: %v", err)
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // The rename has taken it away.
	defer draft.Close()           //nolint:errcheck // Sync reports what closing would.
	if err := backup.Write(ctx, source, draft, a.archiveProgress()); err != nil {
		return backup.Summary{}, err
	}
	if err := draft.Sync(); err != nil {
		return backup.Summary{}, err
	}
	written, err := a.verifyBackup(ctx, draft)
	if err != nil {
		return backup.Summary{}, err
	}
	if written.HasKeys && !written.IsOpenedBy(written.Keys[backup.SecretKeyFile]) {
		return backup.Summary{}, fault.New(fault.FailedPrecondition, "the secrets are not sealed with the secret.key that was found here").
			Try("name the server's own data folder; if its key was being rotated, run this again")
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return backup.Summary{}, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return backup.Summary{}, err
	}
	return written.Summary, errors.Join(folder.Sync(), folder.Close())
}

func (a *app) verifyBackup(ctx context.Context, file *os.File) (*backup.File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	verified, err := backup.Open(ctx, file, info.Size(), a.archiveProgress())
	if errors.Is(err, backup.ErrDamaged) {
		return nil, fault.New(fault.FailedPrecondition, "%v", err).Try("nothing was changed; use another copy, or an earlier backup")
	}
	return verified, err
}

func showBackup(page *console.Page, verb string, summary backup.Summary) {
	page.Line("%s %s, %s and %s of check output, as of %s.", verb, text.Count(int(summary.Log.Events), "event"),
		text.Count(int(summary.Rows["secrets"]), "secret"), text.Count(int(summary.Rows["check_output"]), "chunk"), localTime(summary.TakenAt))
	if summary.HasKeys {
		page.Line("The file holds the keys: whoever has it can read every secret, and sign audit exports.")
	} else {
		page.Line("The file holds no keys: keep secret.key and audit.key, as they were at that time, somewhere else.")
	}
}
