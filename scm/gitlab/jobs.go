package gitlab

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
)

// A run's handle is one of these, a slash, and an id.
const (
	pipelineHandle = "pipeline"
	jobHandle      = "job"
	// A trigger job starts another pipeline.
	triggerHandle = "trigger"
)

// job is one that GitLab's own CI ran.
type job struct {
	forge.Run
	id      int64
	mayFail bool
}

// jobs includes those that were replaced.
func (f *Forge) jobs(ctx context.Context, pipeline *sdk.PipelineInfo) ([]job, error) {
	if pipeline.Source == externalSource {
		return nil, nil
	}
	var jobs []job
	for _, kind := range []struct{ route, handle string }{{"jobs", jobHandle}, {"bridges", triggerHandle}} {
		listed, err := list(ctx, f, "list a pipeline's jobs", func(r request) ([]*sdk.Job, *sdk.Response, error) {
			return get[[]*sdk.Job](r, r.path("/pipelines/%d/%s", pipeline.ID, kind.route), sdk.ListJobsOptions{IncludeRetried: new(true)})
		})
		if err != nil {
			return nil, err
		}
		for _, j := range listed {
			jobs = append(jobs, job{id: j.ID, mayFail: j.AllowFailure, Run: forge.Run{
				Name: j.Name, Producer: Producer, State: jobState(j), Branch: pipeline.Ref, StartedAt: timeOf(j.CreatedAt),
				URL: j.WebURL, Detail: strings.ReplaceAll(j.FailureReason, "_", " "), Handle: fmt.Sprint(kind.handle, "/", j.ID),
			}})
		}
	}
	return jobs, nil
}

func stateOf(status string) forge.RunState {
	switch status {
	case "created", "waiting_for_resource", "preparing", "pending", "scheduled", "manual":
		return forge.Queued
	case "running", "waiting_for_callback", "canceling":
		return forge.Running
	case "success":
		return forge.Passed
	case "failed":
		return forge.Failed
	case "canceled":
		return forge.Cancelled
	case "skipped":
		return forge.Skipped
	}
	return forge.Errored
}

// infrastructureFailures are the reasons for a failure that say nothing of the code.
var infrastructureFailures = []string{
	"api_failure", "data_integrity_failure", "no_matching_runner", "runner_system_failure", "runner_unsupported",
	"scheduler_failure", "stuck_or_timeout_failure", "ci_quota_exceeded",
}

func jobState(j *sdk.Job) forge.RunState {
	switch {
	case j.Status == "manual" && j.AllowFailure:
		// The pipeline does not wait for it.
		return forge.Skipped
	case j.Status == "failed" && slices.Contains(infrastructureFailures, j.FailureReason):
		return forge.Errored
	}
	return stateOf(j.Status)
}

// pipelineRun checks GitLab's verdict against the jobs. The verdict lags behind a retry, and anyone who may post a
// status can turn it green by posting a success under a failed job's name.
func pipelineRun(pipeline *sdk.PipelineInfo, jobs []job) forge.Run {
	run := forge.Run{
		Name: PipelineRun, Producer: Producer, State: stateOf(pipeline.Status), Branch: pipeline.Ref,
		StartedAt: timeOf(pipeline.CreatedAt), URL: pipeline.WebURL, Handle: fmt.Sprint(pipelineHandle, "/", pipeline.ID),
	}
	deciding := map[forge.RunState][]string{}
	for _, j := range jobs {
		// A retry makes it a new run.
		if j.StartedAt.After(run.StartedAt) {
			run.StartedAt = j.StartedAt
		}
		if !j.mayFail {
			deciding[j.State] = append(deciding[j.State], j.Name)
		}
	}
	if run.State.IsOpen() {
		return run
	}
	for _, state := range []forge.RunState{forge.Running, forge.Queued, forge.Failed, forge.Errored, forge.Cancelled} {
		if names := deciding[state]; len(names) > 0 {
			run.State, run.Detail = state, strings.Join(names, ", ")
			break
		}
	}
	return run
}

func parseHandle(run forge.Run) (kind string, id int64) {
	kind, number, _ := strings.Cut(run.Handle, "/")
	id, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return "", 0
	}
	return kind, id
}

// CancelRun stops a job or a pipeline. A trigger job stops only with its pipeline.
func (f *Forge) CancelRun(ctx context.Context, run forge.Run) error {
	action := "cancel " + run.Name
	switch kind, id := parseHandle(run); kind {
	case pipelineHandle:
		_, err := ask(ctx, f, action, func(r request) (*sdk.Pipeline, *sdk.Response, error) {
			return r.Pipelines.CancelPipelineBuild(r.project, id, r.option)
		})
		return forge.UnlessMissing(err)
	case jobHandle:
		_, err := ask(ctx, f, action, func(r request) (*sdk.Job, *sdk.Response, error) { return r.Jobs.CancelJob(r.project, id, r.option) })
		if forge.IsRefusal(err) {
			now, unread := ask(ctx, f, action, func(r request) (*sdk.Job, *sdk.Response, error) { return r.Jobs.GetJob(r.project, id, r.option) })
			if unread == nil && (now.Status == "canceling" || !jobState(now).IsOpen()) {
				return nil
			}
		}
		return forge.UnlessMissing(err)
	}
	return fmt.Errorf("%s: %w", action, forge.ErrUnsupported)
}

// Rerun retries a job, or those of a pipeline's jobs that failed or were cancelled. A pipeline with none cannot be rerun.
func (f *Forge) Rerun(ctx context.Context, run forge.Run) error {
	action := "rerun " + run.Name
	switch kind, id := parseHandle(run); kind {
	case jobHandle, triggerHandle:
		_, err := ask(ctx, f, action, func(r request) (*sdk.Job, *sdk.Response, error) { return r.Jobs.RetryJob(r.project, id, r.option) })
		return err
	case pipelineHandle:
		pipeline, err := ask(ctx, f, action, func(r request) (*sdk.Pipeline, *sdk.Response, error) {
			return r.Pipelines.RetryPipelineBuild(r.project, id, r.option)
		})
		if err != nil {
			return err
		}
		// GitLab says yes even when it starts nothing.
		jobs, err := f.jobs(ctx, &sdk.PipelineInfo{ID: pipeline.ID})
		if err != nil || slices.ContainsFunc(jobs, func(j job) bool { return j.StartedAt.After(run.StartedAt) }) {
			return err
		}
	}
	return fmt.Errorf("%s: %w", action, forge.ErrUnsupported)
}
