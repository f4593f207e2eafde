package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
)

// itemOutcome is what came of a command for one item.
type itemOutcome[Payload any] struct {
	// payload is nil if the server refused.
	payload *Payload
	status  string
	// err may also come with a payload, when the server's answer is not what was asked for.
	err error
}

// MarshalJSON writes the payload, or else the error in its place.
func (o itemOutcome[Payload]) MarshalJSON() ([]byte, error) {
	if o.payload == nil {
		return json.Marshal(problemsOf(o.err))
	}
	return json.Marshal(o.payload)
}

type itemAction[Payload any] func(ctx context.Context, api *client.Client, queue, item string) itemOutcome[Payload]

// defineForEachItem defines a command of the form QUEUE ITEM….
func defineForEachItem[Payload any](a *app, cmd *cobra.Command, complete completer, act itemAction[Payload]) *cobra.Command {
	cmd.Long = joined("\n\n", cmp.Or(cmd.Long, cmd.Short+"."), itemHelp)
	operands := []operand{queueOperand, {name: itemOperand.name, repeated: true, complete: complete}}
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) error {
		return forEachItem(ctx, a, api, args[0], args[1:], act)
	}))
}

// forEachItem prints what came of each item. A refusal for one does not stop the others.
func forEachItem[Payload any](ctx context.Context, a *app, api *client.Client, queue string, items []string, act itemAction[Payload]) error {
	var outcomes []itemOutcome[Payload]
	var failures []error
	for _, item := range items {
		outcome := act(ctx, api, queue, item)
		outcomes, failures = append(outcomes, outcome), append(failures, outcome.err)
		if isOutage(outcome.err) {
			break
		}
	}
	if !slices.ContainsFunc(outcomes, func(o itemOutcome[Payload]) bool { return o.payload != nil }) {
		return several(failures...)
	}
	return several(append(failures, console.Print(a.out, outcomes, func(page *console.Page) {
		for _, outcome := range outcomes {
			if outcome.status != "" {
				page.Line("%s", outcome.status)
			}
		}
	}))...)
}

const itemHelp = "An ITEM is named by its change, or by the start of its id or revision."

// changed words the answer to a change of an item. Done is, say, "removed".
func changed(name, done string, payload client.ItemPayload, err error) itemOutcome[client.ItemPayload] {
	outcome := itemOutcome[client.ItemPayload]{payload: &payload}
	switch {
	case err != nil:
		return itemOutcome[client.ItemPayload]{err: err}
	case payload.Item == nil:
		outcome.status = name + " was " + done
	default:
		outcome.status = itemStatus(*payload.Item)
	}
	return outcome
}

// stopped is changed for a removal or a hold, which can come too late.
func stopped(queue, name, done string, payload client.ItemPayload, err error) itemOutcome[client.ItemPayload] {
	outcome := changed(name, done, payload, err)
	switch item := payload.Item; {
	case err != nil:
	case item != nil && item.State == client.ItemStateCompleted:
		return itemOutcome[client.ItemPayload]{
			err: fault.New(fault.FailedPrecondition, "%s has already landed as %s, and cannot be %s", item.Change, shortCommit(valueOf(item.LandedCommit)), done).
				Try("to undo it, run: interlock queue revert %s %s", queue, shortID(item.ID)),
		}
	case payload.Pending:
		outcome.status = fmt.Sprintf("%s is already being pushed, so this is pending: it will be %s only if that push does not land", name, done)
	}
	return outcome
}
