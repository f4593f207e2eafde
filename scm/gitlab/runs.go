package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	// PipelineRun names the run that stands for a whole pipeline. It alone honours allow_failure.
	PipelineRun = "pipeline"
	// Producer is that of GitLab's own pipelines and jobs, whoever started them. A status has its poster's login.
	Producer = "gitlab-ci"
	// forkProducer is that of a pipeline in a fork, whose owner has the say over it.
	forkProducer = Producer + "/fork"

	// externalSource is the source of a pipeline that only holds posted statuses.
	externalSource = "external"
)

// Runs lists the jobs and the posted statuses of each pipeline, and then the pipeline itself.
func (f *Forge) Runs(ctx context.Context, commit repo.CommitID) ([]forge.Run, error) {
	pipelines, err := list(ctx, f, "list a commit's pipelines", func(r request) ([]*sdk.PipelineInfo, *sdk.Response, error) {
		return r.Pipelines.ListProjectPipelines(r.project, &sdk.ListProjectPipelinesOptions{SHA: new(string(commit))}, r.option)
	})
	if err != nil {
		return nil, err
	}
	pipelines = slices.DeleteFunc(pipelines, func(p *sdk.PipelineInfo) bool { return p.Ref == StatusRef })
	runs, err := f.runsElsewhere(ctx, commit)
	if err != nil || len(pipelines) == 0 {
		return runs, err
	}
	// Replaced ones are read too, since anybody's status replaces a job of the same name. They are read before the
	// jobs, so that a job which starts in between is not taken for a posted status.
	statuses, err := list(ctx, f, "list a commit's statuses", func(r request) ([]*sdk.CommitStatus, *sdk.Response, error) {
		return r.Commits.GetCommitStatuses(r.project, string(commit), &sdk.GetCommitStatusesOptions{All: new(true)}, r.option)
	})
	if err != nil {
		return nil, err
	}
	// A pipeline replaces only one that was started in the same way: one run by hand may have other variables and jobs.
	pipelines = latest(pipelines, func(p *sdk.PipelineInfo) (int64, string) {
		if p.Source == externalSource {
			return p.ID, fmt.Sprint(p.ID)
		}
		return p.ID, p.Source + " " + p.Ref
	})
	for _, pipeline := range pipelines {
		some, err := f.runsOf(ctx, pipeline, statuses)
		if err != nil {
			return nil, err
		}
		runs = append(runs, some...)
	}
	return runs, nil
}

// latest keeps, of the items that share a key, the one with the highest id. They come back in the order of their ids.
func latest[T any](items []T, identify func(T) (id int64, key string)) []T {
	sorted := slices.SortedFunc(slices.Values(items), func(a, b T) int {
		first, _ := identify(a)
		second, _ := identify(b)
		return cmp.Compare(second, first)
	})
	seen := map[string]bool{}
	sorted = slices.DeleteFunc(sorted, func(item T) bool {
		_, key := identify(item)
		replaced := seen[key]
		seen[key] = true
		return replaced
	})
	slices.Reverse(sorted)
	return sorted
}

func (f *Forge) runsOf(ctx context.Context, pipeline *sdk.PipelineInfo, statuses []*sdk.CommitStatus) ([]forge.Run, error) {
	jobs, err := f.jobs(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	posted := slices.DeleteFunc(slices.Clone(statuses), func(status *sdk.CommitStatus) bool {
		return status.PipelineID != pipeline.ID || slices.ContainsFunc(jobs, func(j job) bool { return j.id == status.ID })
	})
	jobs = latest(jobs, func(j job) (int64, string) { return j.id, j.Name })

	var runs []forge.Run
	for _, j := range jobs {
		runs = append(runs, j.Run)
	}
	for _, status := range latest(posted, func(s *sdk.CommitStatus) (int64, string) { return s.ID, s.Author.Username + " " + s.Name }) {
		runs = append(runs, postedRun(status))
	}
	whole := pipelineRun(pipeline, jobs)
	if pipeline.Source == externalSource {
		if len(runs) == 0 {
			return nil, nil
		}
		whole.Producer, whole.Handle = runs[0].Producer, ""
		// With several posters, it is no one's word.
		if slices.ContainsFunc(runs, func(run forge.Run) bool { return run.Producer != whole.Producer }) {
			whole.Producer = Producer + "/" + externalSource
		}
	}
	return append(runs, whole), nil
}

func postedRun(status *sdk.CommitStatus) forge.Run {
	run := forge.Run{
		Name: status.Name, Producer: status.Author.Username, State: stateOf(status.Status), Branch: status.Ref,
		StartedAt: timeOf(status.CreatedAt), URL: status.TargetURL, Detail: status.Description,
	}
	if run.State == forge.Queued {
		run.State = forge.Running
	}
	// Nobody passes for GitLab's CI by choosing its name as their login.
	if forge.SameUser(run.Producer, Producer) {
		run.Producer = "@" + run.Producer
	}
	return run
}

// runsElsewhere finds the pipeline that GitLab holds to be a merge request's, when it is not on the head in this
// project: it ran on the merged result, or in a fork.
func (f *Forge) runsElsewhere(ctx context.Context, commit repo.CommitID) ([]forge.Run, error) {
	holders, err := list(ctx, f, "list a commit's merge requests", func(r request) ([]*sdk.BasicMergeRequest, *sdk.Response, error) {
		return r.Commits.ListMergeRequestsByCommit(r.project, string(commit), r.option)
	})
	var runs []forge.Run
	for _, holder := range holders {
		if holder.SHA != string(commit) || holder.State != "opened" {
			continue
		}
		some, err := f.headPipelineRuns(ctx, holder.IID, commit)
		if err != nil {
			return nil, err
		}
		runs = append(runs, some...)
	}
	return runs, forge.UnlessMissing(err)
}

func (f *Forge) headPipelineRuns(ctx context.Context, number int64, head repo.CommitID) ([]forge.Run, error) {
	mr, err := f.mergeRequest(ctx, number)
	if err != nil || mr.HeadPipeline == nil {
		return nil, err
	}
	p := mr.HeadPipeline
	pipeline := &sdk.PipelineInfo{ID: p.ID, Status: p.Status, Ref: headRef(number), WebURL: p.WebURL, CreatedAt: p.CreatedAt}
	if p.ProjectID != mr.TargetProjectID {
		if p.SHA != string(head) {
			return nil, nil
		}
		run := pipelineRun(pipeline, nil)
		run.Producer, run.Handle = forkProducer, ""
		return []forge.Run{run}, nil
	}
	if p.Ref != fmt.Sprintf("refs/merge-requests/%d/merge", number) {
		return nil, nil
	}
	merged, err := ask(ctx, f, "read a merged result", func(r request) (*sdk.Commit, *sdk.Response, error) {
		return r.Commits.GetCommit(r.project, p.SHA, nil, r.option)
	})
	if err != nil || !slices.Contains(merged.ParentIDs, string(head)) {
		return nil, forge.UnlessMissing(err)
	}
	return f.runsOf(ctx, pipeline, nil)
}
