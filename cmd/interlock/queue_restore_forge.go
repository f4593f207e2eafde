package main

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm/forges"
)

const maxBackupBytes = 4 << 20

type restoredForge struct {
	Repo   string `json:"repo"`
	Target string `json:"target"`
}

func (a *app) queueRestoreForgeCommand() *cobra.Command {
	var tokenFile string
	cmd := &cobra.Command{
		Use:   "restore-forge",
		Short: "Put back the forge's settings that doctor --fix changed",
		Long: `Put back the forge's settings that doctor --fix changed, so that people can merge without the queue.

It talks to the forge alone, and works with the server down. It needs the token of one of the
repository's administrators, from --token-file or standard input.`,
		Example: "printenv FORGE_TOKEN | interlock queue restore-forge interlock-app-20260105-093000.json",
	}
	cmd.Flags().StringVar(&tokenFile, "token-file", "", "read the forge's token from this `FILE` instead of standard input")
	completeFlagWithPaths(cmd, "token-file")
	return a.define(cmd, []operand{{name: "FILE", isPath: true}}, func(ctx context.Context, args []string) error {
		saved, err := a.readLimited("the backup", args[0], maxBackupBytes)
		if err != nil {
			return err
		}
		var backup forge.Backup
		if json.Unmarshal(saved, &backup) != nil || backup.Target == "" || (repo.Remote{URL: backup.Repo}).Page() == "" {
			return fault.New(fault.InvalidArgument, "%s is not a backup that interlock queue doctor --fix wrote", args[0])
		}
		if backup.Version > forge.BackupVersion {
			return fault.New(fault.FailedPrecondition, "%s was written by a later release of Interlock", args[0]).Try("restore it with that release")
		}
		token, err := a.readSecret("the token for "+backup.Repo, cmp.Or(tokenFile, "-"))
		if err != nil {
			return err
		}
		adapter, err := forges.Open(backup.Forge, forges.Connection(repo.Remote{URL: backup.Repo}, token))
		if err == nil && backup.Settings != nil {
			err = adapter.RestoreSettings(ctx, backup.Target, backup.Settings)
		}
		if err == nil && backup.Webhook != "" {
			err = adapter.DeleteWebhook(ctx, backup.Webhook)
		}
		if err != nil {
			return err
		}
		return printLine(a, restoredForge{backup.Repo, backup.Target}, "%s of %s is set up as it was before the fix.", backup.Target, backup.Repo)
	})
}
