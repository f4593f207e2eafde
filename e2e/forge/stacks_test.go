package forge_test

import (
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
)

func TestStacksAndDependenciesLandInOrder(t *testing.T) {
	s := newStory(t, onGitea)
	s.setUp("strategy: squash\npull_requests: {delete_branches: true, approvals: 1}")
	base := s.Propose("base")
	top := s.ProposeFiles(forgetest.Proposal{Branch: "top", Target: "base"}, gittest.Files{"top.txt": "top\n"})
	unqueued := s.ProposeFiles(forgetest.Proposal{Branch: "unqueued", Target: "top"}, gittest.Files{"unqueued.txt": "later\n"})
	user := s.ProposeFiles(forgetest.Proposal{Branch: "user", Target: trunk, Body: "Depends-On: " + top.URL}, gittest.Files{"user.txt": "user\n"})
	s.AwaitPushNote(base)
	for _, pull := range []forge.PullRequest{base, top, user} {
		s.Review(reviewer, pull.Number, forge.Approved)
	}
	s.contains("the deferral", *s.enqueue(user.URL)[0].Detail, "depends on #2, which has been neither queued nor merged")
	s.contains("the deferral", *s.enqueue("#2")[0].Detail, "stacked on #1")
	s.enqueue("#1")

	for _, pull := range []forge.PullRequest{base, top, user} {
		s.awaitLanding(pull, forge.Merged)
	}
	s.Fetch()
	s.equal("the target", s.Clone.Log(trunk)[:3], []string{"Change user", "Change top", "Change base"})
	// Deleted branch: one that another pull request targets is kept.
	s.equal("the branches left", s.Clone.Git("ls-remote", s.GitURL(owner), repo.BranchRef("base"), repo.BranchRef("top"), repo.BranchRef("user")), string(top.Head)+"\trefs/heads/top")
	s.equal("the state of the pull request that was not queued", s.Read(unqueued.Number).State, forge.Open)
}

// The reviewer of a stacked pull request is not shown the commits beneath it, and its parent may drop them afterwards.
func TestACommitThatNoReviewerWasShownDoesNotLand(t *testing.T) {
	s := newStory(t, onGitea)
	s.setUp("pull_requests: {approvals: 1}")
	harmless := s.Propose("base")
	s.Revise(harmless)
	top := s.ProposeFiles(forgetest.Proposal{Branch: "top", Target: "base"}, gittest.Files{"top.txt": "top\n"})
	s.Review(reviewer, top.Number, forge.Approved)
	s.Push(s.GitURL(author), harmless.Head, "base")
	s.AwaitHead(harmless.Number, harmless.Head)
	s.Review(reviewer, harmless.Number, forge.Approved)

	s.enqueue("1", "2")
	landed := s.awaitLanding(harmless, forge.Merged)
	s.equal("the new target", s.Read(top.Number).Target, trunk)
	concluded := s.api.At(client.Moment{Position: s.events("pull_request.concluded")[0].Position})
	var item client.Item
	s.await("the read models have the conclusion", func() bool {
		var err error
		item, err = concluded.Item(t.Context(), app, "#2")
		return err == nil
	})
	s.equal("the state", item.State, client.ItemStateBlocked)
	s.equal("the blockers", item.PullRequest.Blockers, []string{
		"the revision " + top.Head.Short() + " needs 1 approval, and has 0 (it or its base has changed since reviewer approved)",
	})
	s.equal("the target", s.Fetch(), *landed.LandedCommit)
}

func TestARequestDoesNotFollowTheParentToAnotherTarget(t *testing.T) {
	s := newStory(t, onGitea)
	s.setUp("")
	s.Clone.SetRef(repo.BranchRef("release"), string(s.Fetch()))
	s.Push(s.GitURL(owner), s.Clone.Ref("release"), "release")
	base := s.ProposeFiles(forgetest.Proposal{Branch: "base", Target: "release"}, gittest.Files{"base.txt": "base\n"})
	top := s.ProposeFiles(forgetest.Proposal{Branch: "top", Target: "base"}, gittest.Files{"top.txt": "top\n"})
	s.AwaitPushNote(top)
	s.Comment(author, top.Number, "/queue")

	s.Retarget(author, base.Number, trunk)
	s.awaitComment(top, "retargeted after that was asked")
	s.equal("the items admitted", len(s.events("item.admitted")), 0)
}
