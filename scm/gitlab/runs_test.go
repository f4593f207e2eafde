package gitlab_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitlab/gitlabtest"
)

type job = gitlabtest.Job

// wantRuns returns the last run, which is a pipeline.
func wantRuns(t *testing.T, s *forgetest.Scene, commit repo.CommitID, wanted ...string) forge.Run {
	t.Helper()
	runs, err := s.Forge.Runs(t.Context(), commit)
	must(t, err)
	var got []string
	var last forge.Run
	for _, last = range runs {
		got = append(got, fmt.Sprintf("%s on %s by %s: %s", last.Name, last.Branch, last.Producer, last.State))
	}
	if !slices.Equal(got, wanted) {
		t.Fatalf("got the runs %q, want %q", got, wanted)
	}
	return last
}

func TestOnlyThePipelineHonoursAllowFailure(t *testing.T) {
	stage, s := setup(t, premium)
	commit := s.Clone.Head()
	stage.RunPipeline(commit, "a", "push",
		job{Name: "lint", Status: "failed", AllowFailure: true}, job{Name: "deploy", Status: "manual", AllowFailure: true}, job{Name: "child", Status: "success", Trigger: true})
	stage.RunPipeline(commit, "b", "push", job{Name: "test", Status: "failed", FailureReason: "runner_system_failure"})
	stage.RunPipeline(commit, "c", "push", job{Name: "test", Status: "some_new_word"})
	wantRuns(t, s, commit,
		"lint on a by gitlab-ci: FAILED", "deploy on a by gitlab-ci: SKIPPED", "child on a by gitlab-ci: PASSED", "pipeline on a by gitlab-ci: PASSED",
		"test on b by gitlab-ci: ERRORED", "pipeline on b by gitlab-ci: ERRORED",
		"test on c by gitlab-ci: ERRORED", "pipeline on c by gitlab-ci: ERRORED")
}

func TestAPostedStatusNeitherHidesAJobNorPassesForOne(t *testing.T) {
	stage, s := setup(t, premium)
	commit := s.Clone.Head()
	stage.AddUser("gitlab-ci", 30)
	s.Report(commit, "a", "test", forge.Failed)
	s.PostStatus("gitlab-ci", commit, "test", forge.Passed)
	wantRuns(t, s, commit, "test on a by gitlab-ci: FAILED", "test on a by @gitlab-ci: PASSED", "pipeline on a by gitlab-ci: FAILED")
}

func TestAPipelineOfPostedStatusesIsItsPosters(t *testing.T) {
	_, s := setup(t, premium)
	commit := s.Clone.Head()
	s.PostStatus(forgetest.Author, commit, "jenkins", forge.Passed)
	wantRuns(t, s, commit, "jenkins on trunk by author: PASSED", "pipeline on trunk by author: PASSED")
	s.PostStatus(forgetest.Colleague, commit, "scan", forge.Queued)
	wantRuns(t, s, commit, "jenkins on trunk by author: PASSED", "scan on trunk by colleague: RUNNING", "pipeline on trunk by gitlab-ci/external: QUEUED")
}

func TestAPipelineReplacesOnlyOneStartedInTheSameWay(t *testing.T) {
	stage, s := setup(t, premium)
	commit := s.Clone.Head()
	stage.RunPipeline(commit, "a", "push", job{Name: "test", Status: "success"})
	stage.RunPipeline(commit, "a", "push", job{Name: "test", Status: "failed"})
	stage.RunPipeline(commit, "a", "web", job{Name: "docs", Status: "success"})
	wantRuns(t, s, commit, "test on a by gitlab-ci: FAILED", "pipeline on a by gitlab-ci: FAILED", "docs on a by gitlab-ci: PASSED", "pipeline on a by gitlab-ci: PASSED")
}

func TestOurStatusDisturbsNoPipeline(t *testing.T) {
	stage, s := setup(t, premium)
	stage.Configure(func(settings *gitlabtest.Settings) { settings.PipelineMustSucceed = true })
	pull := s.Propose("topic")
	merge := forge.Merge{Number: pull.Number, Head: pull.Head, Strategy: repo.Merge}
	must(t, s.Forge.SetStatus(t.Context(), pull, forge.Status{State: forge.Passed, Description: "Ready"}))
	if _, err := s.Forge.Merge(t.Context(), merge); !forge.IsRefusal(err) {
		t.Fatalf("got the error %v: our status passed for the merge request's pipeline", err)
	}

	// A candidate that fast-forwards is the head itself.
	s.Report(pull.Head, "topic", "test", forge.Passed)
	s.Report(pull.Head, "candidate", "test", forge.Passed)
	for _, description := range []string{"Waiting", "Testing"} {
		status := forge.Status{State: forge.Running, Description: description}
		must(t, s.Forge.SetStatus(t.Context(), pull, status))
		shown, _ := s.Status(pull.Head)
		want(t, "the status", shown, status)
	}
	wantRuns(t, s, pull.Head,
		"test on topic by gitlab-ci: PASSED", "pipeline on topic by gitlab-ci: PASSED", "test on candidate by gitlab-ci: PASSED", "pipeline on candidate by gitlab-ci: PASSED")
	_, err := s.Forge.Merge(t.Context(), merge)
	must(t, err)
}

func TestAPipelineIsCancelledAndRerun(t *testing.T) {
	_, s := setup(t, premium)
	commit := s.Clone.Head()
	s.Report(commit, "a", "build", forge.Passed)
	s.Report(commit, "a", "test", forge.Running)
	const built = "build on a by gitlab-ci: PASSED"
	must(t, s.Forge.CancelRun(t.Context(), wantRuns(t, s, commit, built, "test on a by gitlab-ci: RUNNING", "pipeline on a by gitlab-ci: RUNNING")))
	cancelled := wantRuns(t, s, commit, built, "test on a by gitlab-ci: CANCELLED", "pipeline on a by gitlab-ci: CANCELLED")
	must(t, s.Forge.Rerun(t.Context(), cancelled))
	if again := wantRuns(t, s, commit, built, "test on a by gitlab-ci: QUEUED", "pipeline on a by gitlab-ci: QUEUED"); !again.StartedAt.After(cancelled.StartedAt) {
		t.Error("the rerun is dated as the first run")
	}
	s.Report(commit, "a", "test", forge.Passed)
	passed := wantRuns(t, s, commit, built, "test on a by gitlab-ci: PASSED", "pipeline on a by gitlab-ci: PASSED")
	if err := s.Forge.Rerun(t.Context(), passed); !errors.Is(err, forge.ErrUnsupported) {
		t.Errorf("got the error %v for a rerun that starts nothing, want ErrUnsupported", err)
	}
}

func TestAMergedResultSpeaksForItsOwnHeadOnly(t *testing.T) {
	stage, s := setup(t, premium)
	pull := s.Propose("topic")
	stage.RunMergeRequestPipeline(pull.Number, job{Name: "test", Status: "success"})
	s.Report(pull.Head, "candidate", "test", forge.Running)
	wantRuns(t, s, pull.Head, "test on "+pull.Ref+" by gitlab-ci: PASSED", "pipeline on "+pull.Ref+" by gitlab-ci: PASSED",
		"test on candidate by gitlab-ci: RUNNING", "pipeline on candidate by gitlab-ci: RUNNING")
	wantRuns(t, s, s.Revise(pull).Head)
}

func TestAForksPipelineIsNotTheProjects(t *testing.T) {
	stage, s := setup(t, premium)
	pull := s.ProposeFiles(forgetest.Proposal{Branch: "gift", Target: forgetest.Target, Fork: true}, gittest.Files{"gift": "1\n"})
	stage.RunMergeRequestPipeline(pull.Number, job{Name: "test", Status: "success"})
	wantRuns(t, s, pull.Head, "pipeline on "+pull.Ref+" by gitlab-ci/fork: PASSED")
}
