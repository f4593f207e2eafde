package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
)

func (a *app) runnerListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the runners that are connected", Example: "interlock runner list"}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		runners, err := api.Runners(ctx)
		if err != nil {
			return err
		}
		return printList(a, runners, "no runner is connected; start one with: interlock runner", func(page *console.Page, runners []client.Runner) {
			console.Table(page, console.Row{"runner", "token", "busy", "labels", "connected"}, runners, func(r client.Runner) console.Row {
				return console.Row{r.Name, cmp.Or(valueOf(r.Token), "(the server's own)"), fmt.Sprintf("%d of %d", r.Busy, r.Slots), strings.Join(r.Labels, " "), localTime(r.ConnectedAt)}
			})
		})
	}))
}

func (a *app) runnerLanesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "lanes", Short: "List the checks that wait for a runner, the next first", Example: "interlock runner lanes"}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		requests, err := api.CheckRequests(ctx)
		if err != nil {
			return err
		}
		return printList(a, requests, "no check waits for a runner", func(page *console.Page, requests []client.CheckRequest) {
			console.Table(page, console.Row{"lane", "queue", "check", "of", "since", "needs"}, requests, func(r client.CheckRequest) console.Row {
				needs := strings.Join(r.Labels, " ")
				if !r.Servable {
					needs = strings.TrimSpace(needs + " (no such runner is connected)")
				}
				return console.Row{policy.Spell(r.Lane), r.Queue, r.Check, r.Subject, localTime(r.RequestedAt), needs}
			})
		})
	}))
}
