package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/text"
)

func (a *app) secretRotateKeyCommand() *cobra.Command {
	var input client.RotateSecretKeyInput
	cmd := &cobra.Command{
		Use:   "rotate-key",
		Short: "Encrypt every secret with a new key",
		Long: `Encrypt every tenant's secrets with a new key, which replaces the old in the server's
secret.key. Browsers must sign in again. If it is cut short nothing is lost: run it again.
Only the site's admin may.`,
		Example: "interlock secret rotate-key --reason 'a backup went astray'",
	}
	reasonFlag(cmd, &input.Reason)
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		result, err := api.RotateSecretKey(ctx, input)
		if err != nil {
			return err
		}
		if result.Unreadable > 0 {
			a.out.Say("%s had been encrypted with a key that is lost, and must be set again", text.Count(result.Unreadable, "value"))
		}
		defer a.out.Say("back up secret.key and the database again: earlier backups need the earlier key")
		return printLine(a, result, "The new key %s holds %s.", result.KeyID, text.Count(result.Reencrypted, "value"))
	}))
}
