package forge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/server"
)

func withRunner(c *server.Config) { c.Runners = 1 }

func (s *story) pushToTrunk(files gittest.Files) repo.CommitID {
	commit := s.Clone.Commit(trunk, files)
	s.Push(s.GitURL(owner), commit, trunk)
	return commit
}

func (s *story) awaitStatus(commit repo.CommitID, name string, state forge.RunState) {
	s.t.Helper()
	s.await("the status "+name+" is "+string(state), func() bool {
		return slices.ContainsFunc(must(s.Forge.Runs(s.t.Context(), commit))(s.t), func(run forge.Run) bool { return run.Name == name && run.State == state })
	})
}

func TestAPipelinesVerdictIsAStatusAndANote(t *testing.T) {
	s := newStory(t, onGitea, withRunner)
	must(0, s.createAt(s.Options().URL, ""))(t)
	must(s.api.Pipelines(t.Context(), app))(t)

	commit := s.pushToTrunk(gittest.Files{".interlock/good.yml": "commands: 'true'", ".interlock/bad.yml": "commands: 'false'", ".interlock/broken.yml": "{"})
	must(s.api.Pipelines(t.Context(), app))(t)

	s.awaitStatus(commit, "interlock/good", forge.Passed)
	s.awaitStatus(commit, "interlock/bad", forge.Failed)
	s.awaitStatus(commit, "interlock/broken", forge.Failed)
	var published []client.Event
	s.await("the verdicts are published", func() bool {
		published = must(client.Collect(s.api.PastEvents(t.Context(), client.EventFilter{On: []string{"verdict"}}), 0))(t)
		return len(published) == 3
	})
	s.equal("whether any was refused", slices.ContainsFunc(published, func(e client.Event) bool { return strings.Contains(string(e.Payload), "refusal") }), false)
	s.Clone.Git("fetch", "--quiet", s.GitURL(owner), repo.NotesRef+":"+repo.NotesRef)
	s.contains("the note", s.Clone.Git("notes", "--ref=interlock", "show", string(commit)), "app/good: PASSED")
}

func TestAPipelineOfTheTargetRepliesToAForkOnceThatIsTrusted(t *testing.T) {
	s := newStory(t, onGitea, withRunner)
	const on = "on: [proposal.opened, proposal.updated]\n"
	s.pushToTrunk(gittest.Files{".interlock/preview.yml": on + "commands: test -e gift.txt"})
	s.setUp("")
	must(s.api.Pipelines(t.Context(), app))(t)
	runs := func() []client.PipelineRun {
		return must(client.Collect(s.api.PipelineRuns(t.Context(), app, client.RunFilter{}), 0))(t)
	}
	files := gittest.Files{"gift.txt": "horse\n", ".interlock/preview.yml": on + "commands: exit 1"}
	gift := s.ProposeFiles(forgetest.Proposal{Branch: "gift", Target: trunk, Fork: true}, files)

	s.await("a run about the fork", func() bool { return len(runs()) > 0 })
	s.equal("its state and deliveries", []any{runs()[0].State, runs()[0].Deliveries}, []any{client.RunStateSkipped, 0})

	s.Review(reviewer, gift.Number, forge.Approved)
	s.awaitComment(gift, "of preview passed.**")
	s.awaitStatus(gift.Head, "interlock/preview", forge.Passed)
}
