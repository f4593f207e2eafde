package forgetest

import (
	"net/url"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm"
)

// Scene is a stage, with the queue's adapter and a clone in which users make their commits.
type Scene struct {
	Stage
	Forge scm.Forge
	// Clone has the stage's branches as they were when Fetch was last called.
	Clone *gittest.Remote

	t testing.TB
}

// NewScene clones a stage.
func NewScene(t testing.TB, stage Stage) *Scene {
	t.Helper()
	s := &Scene{Stage: stage, Forge: stage.Connect(stage.Options()), Clone: gittest.NewEmptyRemote(t, Target), t: t}
	s.Fetch()
	return s
}

// Fetch brings Clone up to date, and returns the target's head.
func (s *Scene) Fetch() repo.CommitID {
	s.t.Helper()
	s.Clone.Git("fetch", "--quiet", s.GitURL(Owner), "+refs/heads/*:refs/heads/*")
	return s.Clone.Head()
}

// Push forces a branch of the forge to a commit of Clone.
func (s *Scene) Push(gitURL string, commit repo.CommitID, branch string) {
	s.t.Helper()
	s.Clone.Git("push", "--quiet", gitURL, "+"+string(commit)+":"+repo.BranchRef(branch))
}

// Propose has Author open a pull request to Target, from a new branch that adds the file <branch>.txt.
func (s *Scene) Propose(branch string) forge.PullRequest {
	s.t.Helper()
	return s.ProposeFiles(Proposal{Branch: branch, Target: Target}, gittest.Files{branch + ".txt": branch + "\n"})
}

// ProposeFiles opens a pull request with one commit on its target. It is Author's, or from a fork Visitor's.
func (s *Scene) ProposeFiles(proposal Proposal, files gittest.Files) forge.PullRequest {
	s.t.Helper()
	user, gitURL := Author, s.GitURL(Author)
	if proposal.Fork {
		user, gitURL = Visitor, s.Fork(Visitor)
	}
	if proposal.Title == "" {
		proposal.Title = "Add " + proposal.Branch
	}
	s.Push(gitURL, s.Clone.Branch(proposal.Branch, proposal.Target, files), proposal.Branch)
	return s.Read(s.Open(user, proposal))
}

// Revise has Author push another commit to a pull request.
func (s *Scene) Revise(pull forge.PullRequest) forge.PullRequest {
	s.t.Helper()
	head := s.Clone.Commit(pull.Branch, gittest.Files{pull.Branch + ".txt": "after " + string(pull.Head) + "\n"})
	s.Push(s.GitURL(Author), head, pull.Branch)
	s.AwaitHead(pull.Number, head)
	return s.Read(pull.Number)
}

// AwaitPushNote returns the time that the forge gives to the push of a pull request's head, once what is done next
// will have a later one.
func (s *Scene) AwaitPushNote(pull forge.PullRequest) (pushed time.Time) {
	s.t.Helper()
	Eventually(s.t, "the push is noted", func() bool {
		var err error
		pushed, err = s.Forge.PushedAt(s.t.Context(), pull)
		s.must(err)
		return !pushed.IsZero() && (s.Traits().Kind != forge.Gitea || time.Since(pushed) > time.Second)
	})
	return pushed
}

// Read returns a pull request as the adapter sees it.
func (s *Scene) Read(number int) forge.PullRequest {
	s.t.Helper()
	pull, err := s.Forge.PullRequest(s.t.Context(), number)
	s.must(err)
	return pull
}

// queueGitURL signs in as the queue does.
func (s *Scene) queueGitURL() string {
	s.t.Helper()
	credential, err := s.Forge.GitCredential(s.t.Context())
	s.must(err)
	address, err := url.Parse(s.Options().URL + ".git")
	s.must(err)
	address.User = url.UserPassword(credential.User, credential.Password)
	return address.String()
}

func (s *Scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Eventually waits for something that a forge does in the background.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for giveUp := time.Now().Add(5 * time.Minute); !holds(); <-tick.C {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
