package githubtest

import (
	"cmp"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/repo"
)

const completed = "completed"

func newestFirst[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

func (s *Site) setStatus(login, commit string, status *gh.RepoStatus) {
	status.ID, status.Creator, status.CreatedAt, status.UpdatedAt = s.newID(), user(login), new(s.now()), new(s.now())
	s.statuses[commit] = append(s.statuses[commit], status)
	s.deliver("status", gh.StatusEvent{SHA: &commit, Context: status.Context, State: status.State})
}

func (s *Site) createStatus(c *call) (int, any) {
	status := &gh.RepoStatus{}
	s.decode(c, status)
	description := status.GetDescription()
	if utf8.RuneCountInString(description) > 140 || strings.ContainsFunc(description, func(r rune) bool { return utf8.RuneLen(r) == 4 }) {
		return http.StatusUnprocessableEntity, refusal{"Validation Failed"}
	}
	s.setStatus(c.login, c.PathValue("sha"), status)
	return http.StatusCreated, status
}

func (s *Site) listStatuses(c *call) (int, any) {
	return http.StatusOK, page(c, newestFirst(s.statuses[c.PathValue("ref")]))
}

// latestChecks has the last run of each name in each suite.
func latestChecks(checks []*gh.CheckRun) []*gh.CheckRun {
	return where(checks, func(check *gh.CheckRun) bool {
		return !slices.ContainsFunc(checks, func(other *gh.CheckRun) bool {
			return *other.ID > *check.ID && *other.Name == *check.Name && *other.CheckSuite.ID == *check.CheckSuite.ID
		})
	})
}

func (s *Site) checksOn(commit string) []*gh.CheckRun {
	return where(s.checks, func(check *gh.CheckRun) bool { return check.GetHeadSHA() == commit })
}

func (s *Site) listCheckRuns(c *call) (int, any) {
	checks := s.checksOn(c.PathValue("ref"))
	if c.FormValue("filter") != "all" {
		checks = latestChecks(checks)
	}
	return http.StatusOK, struct {
		Total int            `json:"total_count"`
		Runs  []*gh.CheckRun `json:"check_runs"`
	}{len(checks), page(c, newestFirst(checks))}
}

func (s *Site) listWorkflowRuns(c *call) (int, any) {
	runs := where(s.workflows, func(run *gh.WorkflowRun) bool { return *run.HeadSHA == cmp.Or(c.FormValue("head_sha"), *run.HeadSHA) })
	return http.StatusOK, gh.WorkflowRuns{TotalCount: new(len(runs)), WorkflowRuns: page(c, newestFirst(runs))}
}

func onWorkflow(answer func(*Site, *call, *gh.WorkflowRun) (int, any)) func(*Site, *call) (int, any) {
	return func(s *Site, c *call) (int, any) {
		for _, run := range s.workflows {
			if run.GetID() == c.id("run_id") {
				return answer(s, c, run)
			}
		}
		return notFound()
	}
}

func (s *Site) getWorkflowRun(_ *call, run *gh.WorkflowRun) (int, any) { return http.StatusOK, run }

func (s *Site) jobsOf(run *gh.WorkflowRun) []*gh.CheckRun {
	return where(s.checks, func(check *gh.CheckRun) bool { return *check.CheckSuite.ID == *run.CheckSuiteID })
}

func (s *Site) cancel(_ *call, run *gh.WorkflowRun) (int, any) {
	if run.GetStatus() == completed {
		return http.StatusConflict, refusal{"Cannot cancel a workflow run that is completed."}
	}
	for _, job := range s.jobsOf(run) {
		if job.GetStatus() != completed {
			s.setCheck(job, "cancelled")
		}
	}
	run.Status, run.Conclusion = new(completed), new("cancelled")
	return http.StatusAccepted, struct{}{}
}

// rerun only queues the attempt. Its jobs appear when they are reported, and until then the old ones are all there is.
func (s *Site) rerun(_ *call, run *gh.WorkflowRun) (int, any) {
	if run.GetStatus() != completed {
		return http.StatusForbidden, refusal{"This workflow is already running"}
	}
	run.Status, run.Conclusion, run.RunAttempt, run.RunStartedAt = new("queued"), nil, new(*run.RunAttempt+1), new(s.apart())
	return http.StatusCreated, struct{}{}
}

// setCheck takes a status or a conclusion.
func (s *Site) setCheck(check *gh.CheckRun, word string) {
	if check.Status = &word; word != "queued" && word != "in_progress" {
		check.Status, check.Conclusion, check.CompletedAt = new(completed), &word, new(s.now())
	}
	s.deliver("check_run", gh.CheckRunEvent{Action: check.Status, CheckRun: check})
}

// report continues a suite's open run of that name, or else adds one.
func (s *Site) report(login string, suite int64, commit, name, word string) {
	i := slices.IndexFunc(s.checks, func(check *gh.CheckRun) bool {
		return *check.CheckSuite.ID == suite && *check.HeadSHA == commit && *check.Name == name && *check.Status != completed
	})
	if i < 0 {
		i, s.checks = len(s.checks), append(s.checks, &gh.CheckRun{
			ID: s.newID(), Name: &name, HeadSHA: &commit, App: app(login), CheckSuite: &gh.CheckSuite{ID: &suite}, StartedAt: new(s.now()),
		})
	}
	s.setCheck(s.checks[i], word)
}

// Workflow is a run of Actions.
type Workflow struct {
	site *Site
	run  *gh.WorkflowRun
}

// StartWorkflow queues a run that has no jobs yet. A fork's branch is written owner:branch.
func (s *Site) StartWorkflow(commit repo.CommitID, branch, name string) Workflow {
	defer s.lock()()
	source, event := s.origin, "push"
	if owner, inFork, isFork := strings.Cut(branch, ":"); isFork {
		source, branch, event = &repository{Repository: s.origin.Repository, owner: owner}, inFork, "pull_request"
	}
	brief := func(r *repository) *gh.Repository { return &gh.Repository{ID: r.wire().ID, Owner: user(r.owner)} }
	run := &gh.WorkflowRun{
		ID: s.newID(), CheckSuiteID: s.newID(), WorkflowID: new(int64(crc32.ChecksumIEEE([]byte(name)) >> 1)), Name: &name, Event: &event,
		HeadSHA: new(string(commit)), HeadBranch: &branch, Repository: brief(s.origin), HeadRepository: brief(source),
		Status: new("queued"), RunAttempt: new(1), RunStartedAt: new(s.now()),
	}
	s.workflows = append(s.workflows, run)
	return Workflow{s, run}
}

// Job reports a job's status or conclusion in GitHub's own word. The run ends when none of its jobs is open.
func (w Workflow) Job(name, word string) {
	defer w.site.lock()()
	w.site.report(Actions, *w.run.CheckSuiteID, *w.run.HeadSHA, name, word)
	w.run.Status, w.run.Conclusion = new(completed), new("success")
	for _, job := range latestChecks(w.site.jobsOf(w.run)) {
		if job.GetStatus() != completed {
			w.run.Status, w.run.Conclusion = new("in_progress"), nil
			return
		}
		if job.GetConclusion() == "failure" {
			w.run.Conclusion = job.Conclusion
		}
	}
}

// CheckRun reports as OtherCI, which has one suite for each commit.
func (s *Site) CheckRun(commit repo.CommitID, name, word string) {
	defer s.lock()()
	s.report(OtherCI, 1<<30, string(commit), name, word)
}
