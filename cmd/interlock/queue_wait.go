package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// lastLookTimeout bounds reading what the queue waits for, once the wait itself has timed out.
const lastLookTimeout = 5 * time.Second

func (a *app) queueWaitCommand() *cobra.Command {
	timeout := time.Minute
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait until nothing in a queue can move",
		Long: `Wait until nothing in a queue can move unless someone acts. Its items may have landed,
been set aside, or be waiting for the queue to be resumed.

Exits 1 on time-out. To learn whether a change landed, use "queue add --wait".`,
		Example: `interlock queue wait app
interlock queue wait app --timeout 10m`,
	}
	durationFlag(cmd, &timeout, "timeout", "give up after this `DURATION`, or never if 0")
	return a.define(cmd, []operand{queueOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		queue, err := a.awaitRest(ctx, api, args[0], timeout)
		if err != nil {
			return err
		}
		defer a.sayNotices(&queue)
		return printLine(a, queue, "%s is at rest, with %d in line and %d set aside.", queue.Name, queue.Depth, queue.SetAside)
	}))
}

func (a *app) awaitRest(ctx context.Context, api *client.Client, name string, timeout time.Duration) (client.Queue, error) {
	// The first look is outside the poll, so that a wrong address fails at once and no timeout is too short for one look.
	queue, err := api.Queue(ctx, name)
	if err != nil || queue.AtRest {
		return queue, err
	}
	err = a.poll(ctx, api, timeout, func(ctx context.Context, current *client.Client) (progress, error) {
		now, err := current.Queue(ctx, name)
		if err != nil {
			return unchanged, err
		}
		before := queue
		api, queue = current, now
		switch {
		case now.AtRest:
			return finished, nil
		case now.Depth != before.Depth || now.Deferred != before.Deferred || now.SlotsInUse != before.SlotsInUse:
			return moved, nil
		}
		return unchanged, nil
	})
	if errors.Is(err, errTimedOut) {
		a.sayNotices(&queue)
		message := joined(": ", fmt.Sprintf("%s is not at rest after %s", name, text.Duration(timeout)), firstItemWaits(ctx, api, name))
		return queue, fault.New(fault.DeadlineExceeded, "%s", message).Try("interlock queue explain %s", name)
	}
	return queue, err
}

// firstItemWaits says what the first item in line waits for, or why that is not known.
func firstItemWaits(ctx context.Context, api *client.Client, queue string) string {
	ctx, cancel := context.WithTimeout(ctx, lastLookTimeout)
	defer cancel()
	first, err := client.Collect(api.Line(ctx, queue), 1)
	if err != nil {
		return err.Error()
	}
	if len(first) == 0 {
		return ""
	}
	item, err := api.Explain(ctx, queue, first[0].ID)
	switch {
	case err != nil:
		return err.Error()
	case len(item.Explanation.WaitsFor) == 0:
		return itemStatus(item.Item)
	}
	return item.Change + " waits for " + text.List(item.Explanation.WaitsFor, 5)
}
