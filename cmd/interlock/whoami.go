package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func (a *app) whoamiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "whoami", Short: "Show whose token is in use, and what it may do", Example: "interlock whoami"}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		viewer, err := api.Viewer(ctx)
		if err != nil {
			return err
		}
		return console.Print(a.out, viewer, func(page *console.Page) {
			page.Fields(
				console.Row{"Actor:", viewer.Actor},
				console.Row{"Tenant:", viewer.Tenant},
				console.Row{"Roles:", describeRights(viewer.Role, viewer.Grants)},
				console.Row{"On every queue:", strings.ReplaceAll(strings.Join(viewer.Permissions, ", "), "merge_queue.", "")},
				console.Row{"Expires:", expiryOf(viewer.ExpiresAt)},
				console.Row{"Requests a minute:", countOr(viewer.RequestsPerMinute, "")},
			)
		})
	}))
}
