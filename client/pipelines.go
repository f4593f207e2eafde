package client

import (
	"context"
	"iter"
)

// Pipelines lists those at the head of a queue's target, having had the server read the remote.
func (c *Client) Pipelines(ctx context.Context, queue string) ([]Pipeline, error) {
	data, err := listPipelines(ctx, c.patient(), queue)
	return data.Pipelines, err
}

// RunFilter selects runs of pipelines. The zero value selects all.
type RunFilter struct {
	// Commit is the start of an id.
	Pipeline, Commit string
	States           []RunState
}

// PipelineRuns lists the runs of a queue's pipelines, newest first.
func (c *Client) PipelineRuns(ctx context.Context, queue string, filter RunFilter) iter.Seq2[PipelineRun, error] {
	return paged(func(first int, after *string) ([]PipelineRun, pageEnd, error) {
		data, err := listPipelineRuns(ctx, c.prompt(), queue, &filter.Pipeline, &filter.Commit, filter.States, first, after)
		return data.PipelineRuns.Nodes, data.PipelineRuns.PageInfo, err
	})
}

// PipelineRun reads one run.
func (c *Client) PipelineRun(ctx context.Context, queue string, number int) (PipelineRun, error) {
	data, err := getPipelineRun(ctx, c.prompt(), queue, number)
	return data.PipelineRun, err
}

// RunOutput reads what a run's latest delivery has printed, from an offset such as an earlier NextOffset.
func (c *Client) RunOutput(ctx context.Context, queue string, number, offset int) (CheckOutput, error) {
	data, err := getRunOutput(ctx, c.prompt(), queue, number, offset)
	return data.PipelineRun.Output, err
}

// DispatchPipeline starts a pipeline on the target's head.
func (c *Client) DispatchPipeline(ctx context.Context, input DispatchPipelineInput) (PipelineRunPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := dispatchPipeline(ctx, c.patient(), input)
	return data.DispatchPipeline, err
}

// SetSchedule enables a pipeline's schedule until the pipeline changes, or disables it.
func (c *Client) SetSchedule(ctx context.Context, input SetScheduleInput) (PipelinePayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := setSchedule(ctx, c.patient(), input)
	return data.SetSchedule, err
}

// ReleaseRun lets a run that is held go on. Any other is returned as it is.
func (c *Client) ReleaseRun(ctx context.Context, input ReleaseRunInput) (PipelineRunPayload, error) {
	data, err := releaseRun(ctx, c.prompt(), input)
	return data.ReleaseRun, err
}

// CancelRun ends a run. One that is finished is returned as it is.
func (c *Client) CancelRun(ctx context.Context, input CancelRunInput) (PipelineRunPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := cancelRun(ctx, c.prompt(), input)
	return data.CancelRun, err
}
