package graph

import (
	"context"
	"strings"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func pipelineModel(p repository.Pipeline) *model.Pipeline {
	d := p.Definition
	shown := &model.Pipeline{
		Name: p.Pipeline, File: p.File, Commit: string(p.Commit), Problem: optional(p.Problem), Digest: p.Digest,
		On: d.On, Branches: d.Branches, Tags: d.Tags, Dispatch: d.Dispatch, Commands: d.Commands, Labels: d.Labels,
		TimeoutSeconds: optional(int(d.Timeout.Std().Seconds())),
		Inputs: mapped(d.Inputs, func(i pipeline.Input) *model.PipelineParameter {
			return &model.PipelineParameter{Name: i.Name, Description: optional(i.Description), Default: optional(i.Default), Required: i.Required, Choices: i.Choices}
		}),
	}
	if d.Schedule != nil {
		shown.Schedule = &model.Schedule{Cron: d.Schedule.Cron, TimeZone: d.Schedule.TimeZone, NextAt: optionalTime(p.NextFire())}
	}
	if p.Consent != nil {
		shown.Schedule.Enabled, shown.Schedule.EnabledBy, shown.Schedule.EnabledAt = true, &p.Consent.Actor, &p.Consent.At
	}
	return shown
}

func runModel(ctx context.Context, run *repository.Run) *model.PipelineRun {
	return &model.PipelineRun{
		Claim:  work.Claim{Tenant: callerOf(ctx).Tenant, Queue: run.Queue, Lease: run.Lease},
		Number: run.Run, Pipeline: run.Pipeline, Source: run.Source, Event: optional(run.Trigger.Event), ScheduledFor: optionalTime(run.ScheduledFor),
		Inputs: mapped(run.Inputs, func(v work.Value) *model.RunValue { return &model.RunValue{Name: v.Name, Value: v.Value} }),
		Ref:    run.Ref, PullRequest: optional(run.PullRequest), Commit: string(run.Commit), Commands: run.Definition.Commands, Labels: run.Definition.Labels,
		State: run.State, Detail: optional(run.Detail), Runner: optional(run.Runner), Deliveries: run.Deliveries,
		RequestedBy: run.RequestedBy, RequestedAt: run.RequestedAt, StartedAt: optionalTime(run.StartedAt), FinishedAt: optionalTime(run.FinishedAt),
	}
}

func (r queries) Pipelines(ctx context.Context, name string, fresh bool) ([]*model.Pipeline, error) {
	all, err := r.Commands.Pipelines(ctx, callerOf(ctx), name, fresh)
	return mapped(all, pipelineModel), err
}

// requireQueue refuses a queue that does not exist, whose silence would look like an answer.
func (r queries) requireQueue(ctx context.Context, name string) error {
	_, err := r.Commands.Pipelines(ctx, callerOf(ctx), name, false)
	return err
}

func (r queries) PipelineRuns(
	ctx context.Context, name string, of, commit *string, states []repository.RunState, first *int, after *string,
) (*model.PipelineRunConnection, error) {
	if err := r.requireQueue(ctx, name); err != nil {
		return nil, err
	}
	filter := projections.RunFilter{Pipeline: valueOf(of), Commit: strings.ToLower(valueOf(commit)), States: states}
	return connect[model.PipelineRunConnection](pager[*repository.Run, model.PipelineRun]{
		kind: "run", newestFirst: true,
		read: func(page projections.Page) (projections.Listing[*repository.Run], error) {
			return r.Reader.Runs(ctx, present(ctx, name).Key, filter, page)
		},
		convert: func(run *repository.Run) *model.PipelineRun { return runModel(ctx, run) },
	}.page(first, after))
}

func (r queries) PipelineRun(ctx context.Context, name string, number int) (*model.PipelineRun, error) {
	if err := r.requireQueue(ctx, name); err != nil {
		return nil, err
	}
	run, err := r.Reader.PipelineRun(ctx, present(ctx, name).Key, number)
	if err == nil && run == nil {
		err = repository.NoSuchRun(name, number)
	}
	if err != nil {
		return nil, err
	}
	return runModel(ctx, run), nil
}

func (r runResolver) Output(ctx context.Context, run *model.PipelineRun, offset int, lastBytes *int) (*model.CheckOutput, error) {
	return r.readOutput(ctx, run.Claim, run.State.IsOpen(), run.StartedAt, offset, lastBytes)
}

// runPayload refuses the number of another queue's run, which a decision cannot tell from a finished one of this queue.
func (r mutations) runPayload(ctx context.Context, name string, number int, outcome commands.RepositoryOutcome, err error) (*model.PipelineRunPayload, error) {
	if err != nil {
		return nil, err
	}
	r.Reader.Await(ctx, outcome.Position)
	run, err := queries(r).PipelineRun(ctx, name, number)
	if err != nil && len(outcome.Events) == 0 {
		return nil, err
	}
	return &model.PipelineRunPayload{Position: outcome.Position, Number: number, Run: run}, nil
}

func (r mutations) DispatchPipeline(ctx context.Context, input model.DispatchPipelineInput) (*model.PipelineRunPayload, error) {
	values := mapped(input.Inputs, func(v *model.RunValueInput) work.Value { return work.Value{Name: v.Name, Value: v.Value} })
	outcome, err := r.Commands.DispatchPipeline(ctx, request(ctx, input.IdempotencyKey), repository.Dispatch{Queue: input.Queue, Pipeline: input.Pipeline, Inputs: values})
	if err != nil {
		return nil, err
	}
	requested, _ := outcome.Events[0].(repository.RunRequested)
	return r.runPayload(ctx, input.Queue, requested.Run, outcome, nil)
}

func (r mutations) ReleaseRun(ctx context.Context, input model.ReleaseRunInput) (*model.PipelineRunPayload, error) {
	outcome, err := r.Commands.ReleaseRun(ctx, request(ctx, nil), repository.Release{Queue: input.Queue, Run: input.Number})
	return r.runPayload(ctx, input.Queue, input.Number, outcome, err)
}

func (r mutations) CancelRun(ctx context.Context, input model.CancelRunInput) (*model.PipelineRunPayload, error) {
	outcome, err := r.Commands.CancelRun(ctx, request(ctx, input.IdempotencyKey), repository.Cancel{Queue: input.Queue, Run: input.Number, Reason: valueOf(input.Reason)})
	return r.runPayload(ctx, input.Queue, input.Number, outcome, err)
}

func (r mutations) SetSchedule(ctx context.Context, input model.SetScheduleInput) (*model.PipelinePayload, error) {
	command := repository.SetSchedule{Queue: input.Queue, Pipeline: input.Pipeline, Enabled: input.Enabled, Digest: valueOf(input.Digest)}
	outcome, err := r.Commands.SetSchedule(ctx, request(ctx, input.IdempotencyKey), command)
	payload := &model.PipelinePayload{Position: outcome.Position}
	if p, gone := outcome.State.Pipeline(input.Queue, input.Pipeline); gone == nil {
		payload.Pipeline = pipelineModel(p)
	}
	return payload, err
}
