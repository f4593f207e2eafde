package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
)

func (a *app) queueRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry",
		Short: "Requeue items that were set aside, at the same revision",
		Long: `Requeue items that were set aside, at the revision that they pinned. After pushing a fix,
use "queue add" instead. Exits 1 if any is rejected.`,
		Example: "interlock queue retry app my-branch",
	}
	setAside := completeItems(func(item client.Item) bool { return !item.State.InLine() && item.Hold == nil })
	return defineForEachItem(a, cmd, setAside, func(ctx context.Context, api *client.Client, queue, item string) itemOutcome[client.RetryPayload] {
		payload, err := api.RetryItem(ctx, client.ItemInput{Queue: queue, Item: item})
		if err != nil {
			return itemOutcome[client.RetryPayload]{err: err}
		}
		if payload.Admission.Outcome == client.AdmissionOutcomeRejected {
			err = fault.New(fault.FailedPrecondition, "%s could not be queued", payload.Admission.Change)
		}
		return itemOutcome[client.RetryPayload]{payload: &payload, status: admissionStatus(payload.Admission), err: err}
	})
}
