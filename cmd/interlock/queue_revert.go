package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// revertResult is the API's RevertPayload.
type revertResult struct {
	Position  string    `json:"position"`
	Admission admission `json:"admission"`
	problems
}

var completeLanded = fromServer(func(ctx context.Context, api *client.Client, queue string) ([]client.Item, error) {
	landed := client.ItemFilter{States: []client.ItemState{client.ItemStateCompleted}, NewestFirst: true}
	return client.Collect(api.Items(ctx, queue, landed), defaultLimit)
}, func(item client.Item) string { return item.Change })

func (a *app) queueRevertCommand() *cobra.Command {
	var (
		input   client.RevertItemInput
		wait    bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "revert",
		Short: "Queue a change that undoes a landed item",
		Long: `Push a branch under revert/ that undoes a landed item, and queue it like any other change.
QUEUE can be left out when only one queue has such an item.

` + itemHelp + `

Exits 1 if the revert is rejected or, with --wait, does not land.`,
		Example: `interlock queue revert app my-branch --reason 'it broke the slow suite' --wait
interlock queue revert 3f9a1c07 --priority emergency`,
	}
	priorityFlag(cmd, &input.Priority)
	textFlag(cmd, &input.Reason, "reason", "`TEXT` that says why, for the commit's message")
	waitFlags(cmd, &wait, &timeout)
	operands := []operand{queueOperand.orNone(), {name: "ITEM", complete: completeLanded}}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) < len(operands) {
			return checkOperands(operands[1:], args)
		}
		return checkOperands(operands, args)
	}
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) (err error) {
		input.Queue, input.Item = args[0], args[len(args)-1]
		if len(args) == 1 {
			if input.Queue, err = queueWithItem(ctx, api, input.Item); err != nil {
				return err
			}
		}
		payload, err := api.RevertItem(ctx, input)
		if err != nil {
			return err
		}
		result := addResult{Position: payload.Position, Admissions: []admission{admissionOf(payload.Admission)}}
		shape := func(r addResult) revertResult { return revertResult{r.Position, r.Admissions[0], r.problems} }
		if wait {
			return awaitLanding(ctx, a, api, input.Queue, result, timeout, shape)
		}
		printErr := printLine(a, shape(result), "%s", admissionStatus(payload.Admission))
		a.sayNoticesOf(ctx, api, input.Queue)
		return several(printErr, result.rejections())
	}))
}

// queueWithItem names the one queue that has an item.
func queueWithItem(ctx context.Context, api *client.Client, item string) (string, error) {
	var having []string
	for queue, err := range api.Queues(ctx, client.QueueFilter{}) {
		if err != nil {
			return "", err
		}
		if _, err := api.Item(ctx, queue.Name, item); err == nil {
			having = append(having, queue.Name)
		} else if client.CodeOf(err) != client.CodeNotFound {
			return "", err
		}
	}
	switch len(having) {
	case 0:
		return "", fault.New(fault.NotFound, "no queue has an item %q", text.Clip(item, 200)).Try("interlock queue items QUEUE --state completed")
	case 1:
		return having[0], nil
	default:
		return "", fault.New(fault.InvalidArgument, "the queues %s each have an item %q", text.List(having, 5), text.Clip(item, 200)).
			Try("name the queue, as in: interlock queue revert %s %s", having[0], text.ShellWord(item))
	}
}
