package forgetest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const candidateBranch = "interlock/queue/candidate-1"

func (s *Scene) publishCandidate() repo.CommitID {
	commit := s.Clone.Branch(candidateBranch, Target, gittest.Files{"candidate": "1\n"})
	s.Push(s.queueGitURL(), commit, candidateBranch)
	return commit
}

func (s *Scene) runsOn(commit repo.CommitID) []forge.Run {
	s.t.Helper()
	found, err := s.Forge.Runs(s.t.Context(), commit)
	s.must(err)
	return slices.DeleteFunc(found, func(run forge.Run) bool { return run.Name == s.Traits().Summary })
}

func runs(t *testing.T, s *Scene) {
	commit, producer := s.publishCandidate(), s.Traits().Producer
	equal(t, "the runs on a new commit", len(s.runsOn(commit)), 0)
	s.Report(commit, candidateBranch, "build", forge.Running)
	s.Report(commit, candidateBranch, "build", forge.Passed)
	s.Report(commit, candidateBranch, "test / unit", forge.Failed)
	s.Report(commit, candidateBranch, "docs", forge.Skipped)
	s.Report(commit, candidateBranch, "slow", forge.Running)
	s.PostStatus(Author, commit, "test / unit", forge.Passed)

	var got []string
	for _, run := range s.runsOn(commit) {
		got = append(got, fmt.Sprintf("%s by %s: %s", run.Name, run.Producer, run.State))
		if run.StartedAt.IsZero() || run.Producer == producer && s.Traits().NamesBranches && run.Branch != candidateBranch {
			t.Errorf("the run %+v lacks its start or its branch", run)
		}
	}
	want := []string{
		"build by " + producer + ": PASSED", "docs by " + producer + ": SKIPPED", "slow by " + producer + ": RUNNING",
		"test / unit by " + producer + ": FAILED", "test / unit by author: PASSED",
	}
	equal(t, "the runs", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func manyRuns(t *testing.T, s *Scene) {
	const many = 105
	commit := s.publishCandidate()
	for i := range many {
		s.Report(commit, candidateBranch, fmt.Sprint("shard-", i), forge.Passed)
	}
	names := map[string]bool{}
	for _, run := range s.runsOn(commit) {
		names[run.Name] = true
	}
	equal(t, "the number of runs", len(names), many)
}

func steeringRuns(t *testing.T, s *Scene) {
	commit := s.publishCandidate()
	s.Report(commit, candidateBranch, "build", forge.Running)
	run := s.runsOn(commit)[0]
	if !s.Traits().SteersRuns {
		if cancel, rerun := s.Forge.CancelRun(t.Context(), run), s.Forge.Rerun(t.Context(), run); !errors.Is(cancel, forge.ErrUnsupported) || !errors.Is(rerun, forge.ErrUnsupported) {
			t.Errorf("got the errors %v and %v, want ErrUnsupported", cancel, rerun)
		}
		return
	}
	s.must(s.Forge.CancelRun(t.Context(), run))
	s.must(s.Forge.CancelRun(t.Context(), run))
	run = s.runsOn(commit)[0]
	equal(t, "the cancelled run", run.State, forge.Cancelled)
	s.must(s.Forge.Rerun(t.Context(), run))
	if found := s.runsOn(commit); len(found) != 1 || !found[0].State.IsOpen() {
		t.Errorf("got the runs %+v, want only the repeat, which is open", found)
	}
}
