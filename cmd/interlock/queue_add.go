package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// addResult is the API's EnqueuePayload, over all the requests that were needed.
type addResult struct {
	Position   string      `json:"position"`
	Admissions []admission `json:"admissions"`
	problems
}

// admission has its item as last seen, with an explanation if it was waited for and did not land.
type admission struct {
	client.Admission
	Item *followedItem `json:"item"`
}

func admissionOf(answer client.Admission) admission {
	if answer.Item == nil {
		return admission{Admission: answer}
	}
	return admission{answer, &followedItem{Item: *answer.Item}}
}

type followedItem struct {
	client.Item
	Explanation *client.Explanation `json:"explanation,omitempty"`
}

func (a *app) queueAddCommand() *cobra.Command {
	var (
		input   client.EnqueueInput
		wait    bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "add",
		Short: "Queue changes to be tested and landed",
		Long: `Queue changes to be tested and landed. A CHANGE is a branch, a ref or a commit of the
queue's repository, or on a forge a pull request's number or URL. It is pinned at the
revision that it has now.

Exits 1 if any is rejected or, with --wait, does not land.`,
		Example: `interlock queue add app my-branch --wait
interlock queue add app fix-login --priority high
interlock queue add app migrate-users --risk high
interlock queue add app use-schema --after add-schema`,
	}
	priorityFlag(cmd, &input.Priority)
	strategyFlag(cmd, &input.Strategy)
	enumFlag(cmd, "risk", "the `RISK` class, unless the policy's paths make it high", client.RiskValues(), func(risk client.Risk) { input.Risk = &risk })
	cmd.Flags().StringArrayVar(&input.After, "after", nil, "land only after this queued `CHANGE` (repeatable)")
	waitFlags(cmd, &wait, &timeout)
	completeFlag(cmd, "after", itemOperand.complete)
	operands := []operand{queueOperand, changeOperand.many()}
	return a.define(cmd, operands, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Queue, input.Changes = args[0], args[1:]
		result, err := enqueueAll(ctx, api, input)
		if len(result.Admissions) == 0 {
			return err
		}
		if wait && err == nil {
			return awaitLanding(ctx, a, api, input.Queue, result, timeout, func(r addResult) addResult { return r })
		}
		result.problems = problemsOf(err)
		printErr := console.Print(a.out, result, func(page *console.Page) {
			for _, each := range result.Admissions {
				page.Line("%s", admissionStatus(each.Admission))
			}
		})
		a.sayNoticesOf(ctx, api, input.Queue)
		return several(printErr, err, result.rejections())
	}))
}

var changeOperand = operand{name: "CHANGE"}

func priorityFlag(cmd *cobra.Command, into **client.Priority) {
	enumFlag(cmd, "priority", "the `PRIORITY` in line", client.PriorityValues(), func(priority client.Priority) { *into = &priority })
}

// enqueueAll sends as many requests as the changes need. If one fails, the result holds those before it.
func enqueueAll(ctx context.Context, api *client.Client, input client.EnqueueInput) (addResult, error) {
	var result addResult
	all := input.Changes
	for chunk := range slices.Chunk(all, client.MaxChanges) {
		input.Changes = chunk
		payload, err := api.Enqueue(ctx, input)
		if err != nil && len(result.Admissions) > 0 {
			return result, fmt.Errorf("stopped after the first %d of %d changes: %w", len(result.Admissions), len(all), err)
		} else if err != nil {
			return result, err
		}
		result.Position = payload.Position
		for _, answer := range payload.Admissions {
			result.Admissions = append(result.Admissions, admissionOf(answer))
		}
	}
	return result, nil
}

func (r addResult) rejections() error {
	var rejected []string
	for _, each := range r.Admissions {
		if each.Outcome == client.AdmissionOutcomeRejected {
			rejected = append(rejected, each.Change)
		}
	}
	if len(rejected) == 0 {
		return nil
	}
	return fault.New(fault.FailedPrecondition, "%s could not be queued", text.List(rejected, 5))
}

func admissionStatus(answer client.Admission) string {
	switch item := answer.Item; {
	case answer.Outcome != client.AdmissionOutcomeAdmitted:
		return fmt.Sprintf("%s is %s (%s)", answer.Change, answer.Outcome, why(answer.Reason, answer.Detail))
	case item == nil:
		return answer.Change + " is queued"
	case item.Position != nil:
		return fmt.Sprintf("%s is queued at position %d (revision %s, item %s)", item.Change, *item.Position, shortCommit(item.Revision), shortID(item.ID))
	default:
		return itemStatus(*item)
	}
}

// sayNoticesOf is for a command that has already succeeded, which a failure to read the notices must not undo.
func (a *app) sayNoticesOf(ctx context.Context, api *client.Client, name string) {
	queue, err := api.Queue(ctx, name)
	if err != nil {
		a.out.Say("the queue's notices could not be read: %v", err)
	}
	a.sayNotices(&queue)
}
