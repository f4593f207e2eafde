package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
)

func (a *app) queueRetryCommand() *cobra.Command {
	var since time.Time
	cmd := &cobra.Command{
		Use:   "retry",
		Short: "Requeue items that were set aside, at the same revision",
		Long: `Requeue items that were set aside, at the revision that they pinned. After pushing a fix,
use "queue add" instead. After an outage of CI, --failed-since brings back all that the
checks ejected. Exits 1 if any is refused, having tried the rest.

` + itemHelp,
		Example: "interlock queue retry app my-branch\ninterlock queue retry app --failed-since 2h",
		PreRunE: func(_ *cobra.Command, args []string) error {
			switch named := len(args) > 1; {
			case named && !since.IsZero():
				return errors.New("give ITEM or --failed-since, not both")
			case !named && since.IsZero():
				return errors.New("missing ITEM or --failed-since")
			}
			return nil
		},
	}
	timeFlag(cmd, &since, "failed-since", "every item that checks ejected since this `TIME`, or for this long, such as 2h")
	setAside := completeItems(func(item client.Item) bool { return !item.State.InLine() && item.Hold == nil })
	operands := []operand{queueOperand, {name: itemOperand.name, optional: true, repeated: true, complete: setAside}}
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) error {
		if since.IsZero() {
			return forEachItem(ctx, a, api, args[0], args[1:], retryItem)
		}
		ejected, err := client.Collect(api.Ejected(ctx, args[0], since), 0)
		if err != nil {
			return err
		}
		if len(ejected) == 0 {
			return printList(a, []client.RetryPayload{}, "nothing that could be retried has been ejected since "+localTime(since), func(*console.Page, []client.RetryPayload) {})
		}
		return forEachItem(ctx, a, api, args[0], mapped(ejected, func(item client.Item) string { return item.ID }), retryItem)
	}))
}

func retryItem(ctx context.Context, api *client.Client, queue, item string) itemOutcome[client.RetryPayload] {
	payload, err := api.RetryItem(ctx, client.RetryItemInput{Queue: queue, Item: item})
	if err != nil {
		return itemOutcome[client.RetryPayload]{err: err}
	}
	if payload.Admission.Outcome == client.AdmissionOutcomeRejected {
		err = fault.New(fault.FailedPrecondition, "%s could not be queued", payload.Admission.Change)
	}
	return itemOutcome[client.RetryPayload]{payload: &payload, status: admissionStatus(payload.Admission), err: err}
}
