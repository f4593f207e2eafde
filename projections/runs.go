package projections

import (
	"context"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
)

var pipelineRuns = &table[*repository.Run]{
	layout: layout{
		name: "pipeline_runs", version: 1, ofRepository: true, columns: []string{"pipeline", "state", "commit_id"},
		indexes: []string{"(tenant, queue, pipeline, number)", "(tenant, queue, state, number)", "(tenant, queue, commit_id)"},
	},
	changed: func(s step, pass func(*repository.Run)) { unlessNil(s.repository.Touched, pass) },
	owner: func(s step, run *repository.Run) queue.Key {
		return queue.Key{Tenant: s.repository.Tenant, Name: run.Queue}
	},
	identify: func(run *repository.Run) (int, bool) { return run.Run, !run.State.IsOpen() },
	search: func(run *repository.Run) []string {
		return []string{run.Pipeline, string(run.State), string(run.Commit)}
	},
}

// RunFilter selects runs of pipelines. The zero value selects all.
type RunFilter struct {
	// Commit is the start of an id, in lower case.
	Pipeline, Commit string
	States           []repository.RunState
}

// Runs lists the runs of a queue's pipelines.
func (r Reader) Runs(ctx context.Context, key queue.Key, filter RunFilter, page Page) (Listing[*repository.Run], error) {
	q := newQuery(View{Key: key})
	if filter.Pipeline != "" {
		q.where("pipeline = ?", filter.Pipeline)
	}
	if filter.Commit != "" {
		q.startsWith(filter.Commit, "commit_id")
	}
	if filter.States != nil {
		q.where("state = ANY(?)", texts(filter.States))
	}
	return list[*repository.Run](ctx, r, pipelineRuns, q, page)
}

// PipelineRun returns one run, or nil.
func (r Reader) PipelineRun(ctx context.Context, key queue.Key, number int) (*repository.Run, error) {
	found, err := read[*repository.Run](ctx, r, pipelineRuns, newQuery(View{Key: key}).where("number = ?", number), "body", "")
	return only(found, err, "", "run")
}
