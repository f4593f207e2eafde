package github_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
)

const commit = "1111111111111111111111111111111111111111"

func runsAre(t *testing.T, s *forgetest.Scene, want ...string) []forge.Run {
	t.Helper()
	runs := must(s.Forge.Runs(t.Context(), commit))(t)
	var got []string
	for _, run := range runs {
		got = append(got, fmt.Sprintf("%s on %s: %s", run.Name, run.Branch, run.State))
	}
	expect(t, "the runs", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	return runs
}

func TestARunNamesItsBranchWhereGitHubKnowsIt(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	site.Report(commit, "candidate", "build", forge.Failed)
	site.Report(commit, "topic", "build", forge.Passed)
	site.Report(commit, "visitor:candidate", "build", forge.Passed)
	site.CheckRun(commit, "scan", "failure")
	site.CheckRun(commit, "scan", "action_required")
	runsAre(t, s, "build on candidate: FAILED", "build on topic: PASSED", "build on visitor:candidate: PASSED", "scan on : ERRORED")

	site.Report(commit, "candidate", "build", forge.Passed)
	runsAre(t, s, "build on candidate: PASSED", "build on topic: PASSED", "build on visitor:candidate: PASSED", "scan on : ERRORED")
}

func TestAnAppsRunsAreKnownByItsLoginAndItsID(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	site.PostStatus(githubtest.OtherCI, commit, "status", forge.Passed)
	site.CheckRun(commit, "check", "success")
	site.PostStatus(forgetest.Author, commit, "claim", forge.Passed)
	for _, run := range runsAre(t, s, "status on : PASSED", "check on : PASSED", "claim on : PASSED") {
		byApp := run.Name != "claim"
		expect(t, run.Name+" is the app's", [3]bool{run.IsBy(githubtest.OtherCI), run.IsBy("app:805"), run.IsBy("other-ci")}, [3]bool{byApp, byApp, false})
		expect(t, "it cannot be repeated", errors.Is(s.Forge.Rerun(t.Context(), run), forge.ErrUnsupported), true)
	}
}

func TestARerunHidesTheOldFailuresAtOnce(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	workflow := site.StartWorkflow(commit, "candidate", "CI")
	runsAre(t, s, "CI on candidate: QUEUED")
	workflow.Job("lint", "in_progress")
	workflow.Job("test", "failure")
	workflow.Job("test", "success")
	runs := runsAre(t, s, "lint on candidate: RUNNING", "test on candidate: FAILED", "test on candidate: PASSED")
	failsWith(t, s.Forge.Rerun(t.Context(), runs[1]), fault.PermissionDenied, "already running")

	workflow.Job("lint", "timed_out")
	runs = runsAre(t, s, "lint on candidate: FAILED", "test on candidate: FAILED", "test on candidate: PASSED")
	succeeds(t, s.Forge.Rerun(t.Context(), runs[0]))
	succeeds(t, s.Forge.Rerun(t.Context(), runs[1]))
	if repeat := runsAre(t, s, "lint on candidate: QUEUED", "test on candidate: QUEUED")[0]; !repeat.StartedAt.After(runs[0].StartedAt) {
		t.Errorf("the repeat began at %v, no later than the first attempt", repeat.StartedAt)
	}
	workflow.Job("lint", "in_progress")
	workflow.Job("test", "success")
	runsAre(t, s, "lint on candidate: RUNNING", "test on candidate: PASSED")
}

func TestAWorkflowIsCancelledBeforeItHasJobs(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	site.StartWorkflow(commit, "candidate", "CI")
	succeeds(t, s.Forge.CancelRun(t.Context(), runsAre(t, s, "CI on candidate: QUEUED")[0]))
	runsAre(t, s)
}

func TestJobsAreNotListedWithoutTheirBranch(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	site.WithAccess(func(a *githubtest.Access) { delete(a.Permissions, "actions") })
	site.CheckRun(commit, "scan", "success")
	runsAre(t, s, "scan on : PASSED")
	site.Report(commit, "topic", "build", forge.Passed)
	_, err := s.Forge.Runs(t.Context(), commit)
	failsWith(t, err, fault.PermissionDenied, "actions=read")
}
