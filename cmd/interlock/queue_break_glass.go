package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
)

// breakGlassResult is the API's payload, with its item as last seen.
type breakGlassResult struct {
	client.ItemPayload
	Item *followedItem `json:"item"`
	problems
}

func (a *app) queueBreakGlassCommand() *cobra.Command {
	var reason *string
	var wait bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "break-glass",
		Short: "Land one change now, without the evidence that it lacks",
		Long: `Land one revision of a queued change at once, alone on the target's head, whatever its checks
and reviews say. It goes through a pause or a freeze window, but never a frozen queue. The
audit report marks it as BREAK_GLASS, with your name, your reason and what was missing.

The policy must allow it, and only a responder or an admin may.

` + itemHelp,
		Example: "interlock queue break-glass app fix-outage --reason 'checkout is down, and so is CI' --wait",
	}
	reasonFlag(cmd, &reason)
	requireFlags(cmd, "reason")
	waitFlags(cmd, &wait, &timeout)
	return a.define(cmd, []operand{queueOperand, itemOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		result, err := api.BreakGlass(ctx, client.BreakGlassInput{Queue: args[0], Item: args[1], Reason: valueOf(reason)})
		switch {
		case err != nil:
			return err
		case !wait && result.Item == nil:
			return printLine(a, result, "The glass is broken for %s.", args[1])
		case !wait:
			return printLine(a, result, "The glass is broken for the revision %s, and %s.", shortCommit(result.Item.Revision), itemStatus(*result.Item))
		}
		followed := admissionOf(client.Admission{Change: cmp.Or(valueOf(result.Item).Change, args[1]), Outcome: client.AdmissionOutcomeAdmitted, Item: result.Item})
		shape := func(r addResult) breakGlassResult { return breakGlassResult{result, r.Admissions[0].Item, r.problems} }
		return awaitLanding(ctx, a, api, args[0], addResult{Admissions: []admission{followed}}, timeout, shape)
	}))
}
