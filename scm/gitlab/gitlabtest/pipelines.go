package gitlabtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

type pipeline struct {
	ID        int64         `json:"id"`
	Project   int           `json:"project_id"`
	Commit    repo.CommitID `json:"sha"`
	Ref       string        `json:"ref"`
	Source    string        `json:"source"`
	Status    string        `json:"status"`
	URL       string        `json:"web_url"`
	CreatedAt time.Time     `json:"created_at"`
	jobs      []*job
}

// job is also a posted status, as in GitLab's own tables.
type job struct {
	ID            int64     `json:"id"`
	Pipeline      int64     `json:"pipeline_id"`
	Name          string    `json:"name"`
	Ref           string    `json:"ref"`
	Status        string    `json:"status"`
	AllowFailure  bool      `json:"allow_failure"`
	FailureReason string    `json:"failure_reason,omitempty"`
	Author        *user     `json:"author"`
	CreatedAt     time.Time `json:"created_at"`
	URL           string    `json:"web_url,omitempty"`
	TargetURL     string    `json:"target_url,omitempty"`
	Description   string    `json:"description,omitempty"`

	// route lists it, and is empty for a posted status.
	route   string
	retried bool
}

func (j *job) isOpen() bool { return j.Status == "pending" || j.Status == "running" }

var statusWords = map[forge.RunState]string{
	forge.Queued: "pending", forge.Running: "running", forge.Passed: "success", forge.Failed: "failed",
	forge.Errored: "failed", forge.Skipped: "skipped", forge.Cancelled: "canceled",
}

// Job is a job of GitLab's own CI, in GitLab's words.
type Job struct {
	Name, Status, FailureReason string
	AllowFailure                bool
	// Trigger is true for one that starts another pipeline.
	Trigger bool
}

// Report runs a job in the pipeline of the push.
func (s *Stage) Report(commit repo.CommitID, branch, name string, state forge.RunState) {
	defer s.lock()()
	p := last(s.pipelines, func(p *pipeline) bool { return p.Commit == commit && p.Ref == branch && p.Source == "push" })
	if p == nil {
		p = s.newPipeline(commit, branch, "push")
	}
	spec := Job{Name: name, Status: statusWords[state]}
	if state == forge.Errored {
		spec.FailureReason = "runner_system_failure"
	}
	s.run(p, spec)
}

// RunPipeline adds a pipeline with a source such as push, web or schedule.
func (s *Stage) RunPipeline(commit repo.CommitID, branch, source string, jobs ...Job) {
	defer s.lock()()
	s.run(s.newPipeline(commit, branch, source), jobs...)
}

// RunMergeRequestPipeline runs in the fork, if there is one, or else on the merged result.
func (s *Stage) RunMergeRequestPipeline(number int, jobs ...Job) {
	s.change(number, func(mr *mergeRequest) {
		p := s.newPipeline(mr.Head, mr.ref(), "merge_request_event")
		if p.Project = mr.SourceProject; p.Project == projectID {
			merged, err := s.origin.Git("commit-tree", string(mr.Head)+"^{tree}", "-p", repo.BranchRef(mr.Target), "-p", string(mr.Head), "-m", "Merged result")
			if err != nil {
				s.t.Fatal(err)
			}
			p.Commit, p.Ref = repo.CommitID(merged), strings.TrimSuffix(p.Ref, "head")+"merge"
		}
		mr.elsewhere = p
		s.run(p, jobs...)
	})
}

func (s *Stage) newPipeline(commit repo.CommitID, ref, source string) *pipeline {
	p := &pipeline{ID: s.nextID(), Project: projectID, Commit: commit, Ref: ref, Source: source, CreatedAt: s.now()}
	p.URL = fmt.Sprint(s.webURL(), "/-/pipelines/", p.ID)
	s.pipelines = append(s.pipelines, p)
	return p
}

func (s *Stage) run(p *pipeline, specs ...Job) {
	for _, spec := range specs {
		j := last(p.jobs, func(j *job) bool { return j.Name == spec.Name && j.route != "" && j.isOpen() })
		if j == nil {
			j = s.add(p, job{Name: spec.Name, AllowFailure: spec.AllowFailure, Author: s.user(Bot), route: "jobs"})
		}
		if j.Status, j.FailureReason = spec.Status, spec.FailureReason; spec.Trigger {
			j.route = "bridges"
		}
	}
	s.settle(p)
}

// add replaces every job of the same name, whoever it came from.
func (s *Stage) add(p *pipeline, j job) *job {
	for _, other := range p.jobs {
		other.retried = other.retried || other.Name == j.Name
	}
	j.ID, j.Pipeline, j.Ref, j.CreatedAt = s.nextID(), p.ID, p.Ref, s.now()
	if j.route != "" {
		j.URL = fmt.Sprint(s.webURL(), "/-/jobs/", j.ID)
	}
	p.jobs = append(p.jobs, &j)
	return &j
}

// settle works out the pipeline's status from its jobs and posted statuses alike.
func (s *Stage) settle(p *pipeline) {
	p.Status = "skipped"
	for _, status := range []string{"success", "canceled", "failed", "manual", "pending", "running"} {
		if slices.ContainsFunc(p.jobs, func(j *job) bool {
			return !j.retried && (j.Status == status && (!j.AllowFailure || j.isOpen()) || j.AllowFailure && status == "success")
		}) {
			p.Status = status
		}
	}
	s.deliver("Pipeline Hook", event{Kind: "pipeline", Object: &subject{IID: int(p.ID), SHA: string(p.Commit)}})
}

func (s *Stage) headPipeline(mr *mergeRequest) *pipeline {
	return last(s.pipelines, func(p *pipeline) bool { return p == mr.elsewhere || p.Commit == mr.Head && p.Ref == mr.Branch })
}

func (s *Stage) pipelinesOn(commit string) []*pipeline {
	return where(s.pipelines, func(p *pipeline) bool { return string(p.Commit) == commit && p.Project == projectID })
}

func (s *Stage) routePipelines() {
	s.inProject("GET", "/pipelines", reporter, func(c call) reply { return page(c, sorted(c, s.pipelinesOn(c.query("sha")))) })
	s.onPipeline("GET", "/{route}", reporter, func(c call, p *pipeline) reply {
		return page(c, newestFirst(where(p.jobs, func(j *job) bool {
			return j.route == c.PathValue("route") && (!j.retried || c.query("include_retried") == "true")
		})))
	})
	s.onPipeline("POST", "/cancel", developer, func(_ call, p *pipeline) reply {
		for _, j := range where(p.jobs, (*job).isOpen) {
			j.Status = "canceled"
		}
		s.settle(p)
		return ok(p)
	})
	s.onPipeline("POST", "/retry", developer, func(c call, p *pipeline) reply {
		for _, j := range where(p.jobs, func(j *job) bool {
			return j.route != "" && !j.retried && (j.Status == "failed" || j.Status == "canceled")
		}) {
			s.retry(c.user, p, j)
		}
		return created(p)
	})
	s.onJob("GET", "", reporter, func(_ call, _ *pipeline, j *job) reply { return ok(j) })
	s.onJob("POST", "/cancel", developer, func(_ call, p *pipeline, j *job) reply {
		if !j.isOpen() {
			return forbidden
		}
		j.Status = "canceled"
		s.settle(p)
		return created(j)
	})
	s.onJob("POST", "/retry", developer, func(c call, p *pipeline, j *job) reply {
		if j.isOpen() || j.retried {
			return refused(http.StatusForbidden, "403 Forbidden - Job is not retryable")
		}
		return created(s.retry(c.user, p, j))
	})
}

func (s *Stage) retry(by *user, p *pipeline, j *job) *job {
	defer s.settle(p)
	return s.add(p, job{Name: j.Name, Status: "pending", AllowFailure: j.AllowFailure, Author: by, route: j.route})
}

func (s *Stage) onPipeline(method, path string, level int, handle func(call, *pipeline) reply) {
	s.inProject(method, "/pipelines/{id}"+path, level, func(c call) reply {
		if p := last(s.pipelines, func(p *pipeline) bool { return p.ID == c.number("id") && p.Project == projectID }); p != nil {
			return handle(c, p)
		}
		return notFound
	})
}

func (s *Stage) onJob(method, path string, level int, handle func(call, *pipeline, *job) reply) {
	s.inProject(method, "/jobs/{id}"+path, level, func(c call) reply {
		for _, p := range s.pipelines {
			if j := last(p.jobs, func(j *job) bool { return j.ID == c.number("id") && j.route != "" }); j != nil {
				return handle(c, p, j)
			}
		}
		return notFound
	})
}
