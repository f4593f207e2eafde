package repository

import (
	"time"

	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// PipelineOf says which pipeline an event is about.
type PipelineOf struct {
	// Queue is the queue whose target has the pipeline.
	Queue string `json:"queue"`
	// Pipeline is the pipeline's name, which is its file's without the extension.
	Pipeline string `json:"pipeline"`
	// File is the path of its file.
	File string `json:"file"`
}

// PipelineDefined records a pipeline that is new at the target's head, or says something else there.
type PipelineDefined struct {
	PipelineOf
	// Target is the queue's target.
	Target string `json:"target"`
	// Commit is the head that it was read from.
	Commit repo.CommitID `json:"commit"`
	// Definition is what the file says.
	Definition pipeline.Definition `json:"definition"`
	// Digest stands for Definition.
	Digest string `json:"digest"`
	// After is the revision of the last of the queue's events that cannot start it.
	After int64 `json:"after"`
}

// PipelineRejected records a file that cannot be read as a pipeline. Nothing starts it until that is mended.
type PipelineRejected struct {
	PipelineOf
	// Commit is the latest of the target's commits to change the file.
	Commit repo.CommitID `json:"commit"`
	// Digest stands for the file's content.
	Digest string `json:"digest"`
	Detail string `json:"detail"`
}

// PipelineRemoved records that a pipeline's file is gone, or its queue archived.
type PipelineRemoved struct{ PipelineOf }

// ScheduleEnabled records an admin's consent to a pipeline's schedule.
type ScheduleEnabled struct {
	PipelineOf
	// Digest is that of the definition which the consent is for.
	Digest string `json:"digest"`
}

// ScheduleDisabled records the end of that consent, by an admin or by a change of the pipeline.
type ScheduleDisabled struct {
	PipelineOf
	Detail string `json:"detail"`
}

// Source is what started a run.
type Source string

// The sources.
const (
	ByEvent    Source = "EVENT"
	BySchedule Source = "SCHEDULE"
	ByDispatch Source = "DISPATCH"
)

// Trigger is the event that started a run.
type Trigger struct {
	// Event is its name.
	Event string `json:"event"`
	// InQueue is true when it is in the queue's stream, and not the repository's.
	InQueue bool `json:"inQueue,omitempty"`
	// Revision is its place in that stream, from 0.
	Revision int64 `json:"revision"`
}

// RunOf says which run an event is about.
type RunOf struct {
	// Run is the run's number, which counts up across the repository.
	Run int `json:"run"`
	PipelineOf
}

// RunRequested starts a run of a pipeline, as that is defined now.
type RunRequested struct {
	RunOf
	// Source is what started it.
	Source Source `json:"source"`
	// Trigger is the event, when that is the source.
	Trigger Trigger `json:"trigger,omitzero"`
	// ScheduledFor is the first of the schedule's times that it stands for.
	ScheduledFor time.Time `json:"scheduledFor,omitzero"`
	// Inputs have a value for each of the pipeline's, after a dispatch. Any other run has the defaults, which are not repeated.
	Inputs []work.Value `json:"inputs,omitempty"`
	// Ref is the full name of the branch, tag or proposal that it is about.
	Ref string `json:"ref"`
	// PullRequest is the number of the pull request that it is about.
	PullRequest int `json:"pullRequest,omitempty"`
	// Commit is what it checks out.
	Commit repo.CommitID `json:"commit"`
	// Base is the ancestor that Commit is compared with.
	Base repo.CommitID `json:"base,omitempty"`
	// Depth is how many runs in a row may have led to it. From 20 on it is held.
	Depth int `json:"depth,omitempty"`
	// Chain names the pipelines whose finished runs led to it.
	Chain []string `json:"chain,omitempty"`
}

// RunsDropped records events that started no run of a pipeline, because too many were unfinished.
type RunsDropped struct {
	PipelineOf
	// Count is how many there were.
	Count int `json:"count"`
	// Trigger is the last of them.
	Trigger Trigger `json:"trigger"`
}

// RunReleased lets a run that was held wait for a runner.
type RunReleased struct{ RunOf }

// RunStarted records a runner's claim. The actor is its token.
type RunStarted struct {
	RunOf
	// Runner is what the runner calls itself.
	Runner string `json:"runner"`
	Lease  string `json:"lease"`
}

// RunAbandoned records a claim that ended without a result. The run waits again.
type RunAbandoned struct {
	RunOf
	Detail string `json:"detail"`
}

// RunFinished ends a run.
type RunFinished struct {
	RunOf
	// State is how it ended.
	State RunState `json:"state"`
	// Commit is the commit that it judges.
	Commit repo.CommitID `json:"commit"`
	Detail string        `json:"detail,omitempty"`
}

// VerdictPublished records that a run's result, or a file's rejection, has been put where people will see it.
type VerdictPublished struct {
	// Verdict is the verdict's number, which counts up across the repository.
	Verdict int `json:"verdict"`
	PipelineOf
	// Run is the run's number. A rejection has none.
	Run int `json:"run,omitempty"`
	// Commit is the commit that it judges.
	Commit repo.CommitID `json:"commit"`
	// Refusal says which of its note, status and reply could not be written, and why.
	Refusal string `json:"refusal,omitempty"`
}

func (PipelineDefined) EventName() string  { return "pipeline.defined" }
func (PipelineRejected) EventName() string { return "pipeline.rejected" }
func (PipelineRemoved) EventName() string  { return "pipeline.removed" }
func (ScheduleEnabled) EventName() string  { return "schedule.enabled" }
func (ScheduleDisabled) EventName() string { return "schedule.disabled" }
func (RunRequested) EventName() string     { return "run.requested" }
func (RunsDropped) EventName() string      { return "run.dropped" }
func (RunReleased) EventName() string      { return "run.released" }
func (RunStarted) EventName() string       { return "run.started" }
func (RunAbandoned) EventName() string     { return "run.abandoned" }
func (RunFinished) EventName() string      { return "run.finished" }
func (VerdictPublished) EventName() string { return "verdict.published" }
