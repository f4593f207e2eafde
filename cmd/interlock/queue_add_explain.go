package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

const (
	outputTailBytes = 16 << 10
	outputTailLines = 30
)

// explain adds its explanation to an item that did not land, and returns what to tell a person of it.
func (l *landing) explain(ctx context.Context, item *followedItem) func(*console.Page) {
	explained, err := l.api.Explain(ctx, l.queue, item.ID)
	var tails []outputTail
	if err == nil {
		item.Explanation = &explained.Explanation
		tails, err = failedOutputs(ctx, l.api, l.queue, item.Item)
	}
	return func(page *console.Page) {
		for _, tail := range tails {
			page.Heading("The end of the output of %s, on %s:", tail.check, item.Change)
			page.Block(cmp.Or(tail.text, "(nothing)"))
		}
		if item.Explanation != nil {
			explanationOf(page, explained)
		}
		if err != nil {
			page.Heading("More on %s could not be read: %v", item.Change, err)
		}
	}
}

type outputTail struct{ check, text string }

// failedOutputs returns the last lines of each command check that stopped an item.
func failedOutputs(ctx context.Context, api *client.Client, queue string, item client.Item) ([]outputTail, error) {
	reason := valueOf(item.Reason)
	if item.Candidate == nil || reason != client.ReasonRequiredCheckFailed && reason != client.ReasonEvidenceIncomplete {
		return nil, nil
	}
	candidate, err := api.Candidate(ctx, queue, item.Candidate.ID)
	if err != nil {
		return nil, err
	}
	outputs, err := api.CandidateOutput(ctx, queue, candidate.ID, outputTailBytes)
	if err != nil {
		return nil, err
	}
	var tails []outputTail
	failures := []client.CheckStatus{client.CheckStatusFailed, client.CheckStatusErrored, client.CheckStatusTimedOut}
	for _, evidence := range candidate.Evidence {
		if !evidence.Definition.External && !evidence.Definition.Quarantined && slices.Contains(failures, evidence.Status) {
			lines := slices.Collect(strings.Lines(outputs[evidence.Check].Text))
			tails = append(tails, outputTail{evidence.Check, strings.Join(lines[max(0, len(lines)-outputTailLines):], "")})
		}
	}
	return tails, nil
}
