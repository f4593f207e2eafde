package queuetest

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/work"
)

// Define gives the target of a queue, which has the queue's name, these pipelines and no other.
func (r *Repository) Define(name string, pipelines map[string]string) []event.Payload {
	var files []repo.File
	for _, file := range slices.Sorted(maps.Keys(pipelines)) {
		files = append(files, repo.File{Path: ".interlock/" + file + ".yml", ID: fmt.Sprintf("%040x", len(pipelines[file])), Content: []byte(pipelines[file])})
	}
	command := repository.Define{Of: r.of, Queue: name, Target: name, Head: r.Tips[repo.BranchRef(name)], ListedAt: r.Now, Readings: pipeline.ReadAll(files, repository.Triggers())}
	for i := range command.Readings {
		command.Readings[i].Commit = command.Head
	}
	return r.Do(access.SystemActor, "read_pipelines", command)
}

// Claim has a runner take the next of the queue main's runs, and returns nil if there is none.
func (r *Repository) Claim() *repository.Run {
	lease := r.newHash(16)
	r.Do(Runner, "claim_run", repository.ClaimRun{Queue: "main", Lease: lease, Runner: work.Profile{Name: "farm"}})
	return r.State.Leased(lease)
}

// Finish is the runner's result.
func (r *Repository) Finish(run *repository.Run, verdict work.Verdict) []event.Payload {
	return r.Do(Runner, "finish_run", repository.FinishRun{Lease: run.Lease, Result: work.Result{Verdict: verdict}})
}

// Hear offers an event of the queue main that has just happened.
func (r *Repository) Hear(revision int64, payload event.Payload) []event.Payload {
	happened := event.Event{Stamp: r.stamp(Developer), Payload: payload}
	return r.Do(access.SystemActor, "trigger_pipelines", repository.Hear{Queue: "main", Revision: revision, Event: happened, Head: r.Tips["refs/heads/main"]})
}

// TourPipelines has every event about pipelines.
func (h *History) TourPipelines(tenant string) {
	r := h.Repository(tenant)
	r.Look()
	r.Define("main", map[string]string{
		"broken":  "command: make",
		"deploy":  "on: [commit, tag]\nbranches: main\ntags: v*\ncommands: [make, make deploy]\ntimeout: 10m",
		"nightly": "schedule: {cron: 0 3 * * *, time_zone: Europe/Berlin}\ndispatch: true\ninputs: [{name: to, description: Where, default: a, required: true, choices: [a, b]}]\ncommands: make all",
		"notify":  "on: [queue.paused, run.finished]\nlabels: chat\ncommands: ./notify",
	})
	r.Do(Operator, "set_schedule", repository.SetSchedule{Queue: "main", Pipeline: "nightly", Enabled: true})
	r.Now = r.Now.Add(24 * time.Hour)
	r.Do(access.SystemActor, "keep_time", repository.Tick{})
	r.Do(Runner, "release_check", repository.AbandonRun{Lease: r.Claim().Lease, Detail: "its runner was stopped"})
	r.Finish(r.Claim(), work.Failed)
	r.Do(access.SystemActor, "publish_verdicts", repository.RecordPublication{Refusals: map[int]string{1: "", 2: "the note was refused"}})
	r.Do(Operator, "dispatch_pipeline", repository.Dispatch{Queue: "main", Pipeline: "nightly", Inputs: []work.Value{{Name: "to", Value: "b"}}})
	r.Do(Operator, "cancel_run", repository.Cancel{Queue: "main", Run: r.State.RunCount, Reason: "A slip."})
	r.Push("refs/heads/main")
	r.Look()
	for run := r.Claim(); run != nil; run = r.Claim() {
		r.Push("refs/heads/main")
		r.Look()
		r.Finish(run, work.Passed)
	}
	for _, run := range r.State.Runs.All() {
		r.Do(Operator, "release_run", repository.Release{Queue: "main", Run: run.Run})
	}
	for revision := range int64(repository.MaxOpenRunsPerPipeline) {
		if len(r.Hear(revision+1, queue.Paused{})) > 0 && r.State.Touched == nil {
			break
		}
	}
	r.Do(access.SystemActor, "read_pipelines", repository.Retire{Queue: "main"})
}
