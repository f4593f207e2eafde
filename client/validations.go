package client

import (
	"cmp"
	"context"
	"fmt"
	"iter"
)

func noValidation(queue string, attempt int) error {
	return &Error{Code: CodeNotFound, Message: fmt.Sprintf("the queue %s has no post-merge run %d", queue, attempt), Hint: "interlock validation list " + queue}
}

// Validation reads a post-merge run.
func (c *Client) Validation(ctx context.Context, queue string, attempt int) (Validation, error) {
	data, err := getValidation(ctx, c.prompt(), queue, attempt)
	switch {
	case err != nil || data.Queue == nil:
		return Validation{}, cmp.Or(err, noQueue(queue))
	case data.Queue.Validation == nil:
		return Validation{}, noValidation(queue, attempt)
	}
	return *data.Queue.Validation, nil
}

// ValidationOutput reads what the checks of a post-merge run have printed, by the check's name.
func (c *Client) ValidationOutput(ctx context.Context, queue string, attempt int) (map[string]CheckOutput, error) {
	data, err := getValidationOutput(ctx, c.prompt(), queue, attempt)
	switch {
	case err != nil || data.Queue == nil:
		return nil, cmp.Or(err, noQueue(queue))
	case data.Queue.Validation == nil:
		return nil, noValidation(queue, attempt)
	}
	outputs := map[string]CheckOutput{}
	for _, evidence := range data.Queue.Validation.Evidence {
		outputs[evidence.Check] = evidence.Output
	}
	return outputs, nil
}

// ValidationFilter selects post-merge runs. The zero value selects all.
type ValidationFilter struct {
	States []ValidationState
}

// Validations lists a queue's post-merge runs, newest first.
func (c *Client) Validations(ctx context.Context, queue string, filter ValidationFilter) iter.Seq2[Validation, error] {
	return paged(func(first int, after *string) ([]Validation, pageEnd, error) {
		data, err := listValidations(ctx, c.prompt(), queue, filter.States, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, noQueue(queue))
		}
		return data.Queue.Validations.Nodes, data.Queue.Validations.PageInfo, nil
	})
}

// RerunValidation runs the post-merge checks on a commit of the target, as a new attempt.
func (c *Client) RerunValidation(ctx context.Context, input RerunValidationInput) (ValidationPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := rerunValidation(ctx, c.patient(), input)
	return data.RerunValidation, err
}

// CancelValidation ends a waiting or running post-merge run. One that has ended is returned as it is.
func (c *Client) CancelValidation(ctx context.Context, input CancelValidationInput) (ValidationPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := cancelValidation(ctx, c.prompt(), input)
	return data.CancelValidation, err
}

// RevertItem pushes a branch that undoes a landed item, and queues it like any other change.
func (c *Client) RevertItem(ctx context.Context, input RevertItemInput) (RevertPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := revertItem(ctx, c.patient(), input)
	return data.RevertItem, err
}
