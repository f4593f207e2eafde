package forge_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net/http"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
	"github.com/interlock-mq/interlock/scm/gitlab/gitlabtest"
)

func onGitHub(t *testing.T) forgetest.Stage { return githubtest.New(t, githubtest.Config{}) }
func onGitLab(t *testing.T) forgetest.Stage { return gitlabtest.NewStage(t, gitlabtest.Edition{}) }

func TestALabelledPullRequestLandsOnceItIsApproved(t *testing.T) {
	t.Parallel()
	for name, stage := range map[string]func(*testing.T) forgetest.Stage{"Gitea": onGitea, "GitHub": onGitHub, "GitLab": onGitLab} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, stage)
			s.Protect(trunk, forge.Protection{Approvals: 1})
			s.setUp("")
			s.equal("the target", s.queue().Target, trunk)
			pull := s.Propose("feature")
			s.Label(author, pull.Number, label)
			deferred := s.awaitItem(pull, client.ItemStateBlocked, "needs 1 approval")
			s.equal("the actor", deferred.AdmittedBy, forge.Actor(s.Traits().Kind, author))
			s.equal("the page", deferred.PullRequest.URL, pull.URL)
			s.awaitComment(pull, "**Not ready.**")
			s.equal("the candidates", len(s.candidates()), 0)

			s.Review(reviewer, pull.Number, forge.Approved)
			landed := s.awaitLanding(pull, forge.Merged)
			s.equal("the item", landed.ID, deferred.ID)
			s.equal("the approvers", landed.PullRequest.Approvers, []string{reviewer})
			s.equal("the target", s.Fetch(), *landed.TestedCommit)

			// Closed, not merged: a squash ends as merged where the forge allows it, and otherwise links its commit.
			s.setPolicy("strategy: squash")
			squashed := s.Propose("squashed")
			s.Review(reviewer, squashed.Number, forge.Approved)
			s.equal("the admission", s.enqueue(squashed.URL)[0].Outcome, client.AdmissionOutcomeAdmitted)
			if s.Traits().MarksAnyCommit {
				s.awaitLanding(squashed, forge.Merged)
			} else {
				s.awaitComment(squashed, "/commit/"+*s.awaitLanding(squashed, forge.Closed).LandedCommit)
			}
		})
	}
}

func TestRebasesAndFastForwardsEndAsMerged(t *testing.T) {
	s := newStory(t, onGitea)
	_, key, _ := ed25519.GenerateKey(nil)
	s.setSecret("signing", string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, ""))(t))))
	s.setUp("strategy: rebase\nsigning_key: signing")
	rebased := s.Propose("rebased")
	s.enqueue(fmt.Sprint(rebased.Number))
	s.awaitLanding(rebased, forge.Merged)
	s.contains("the commit", s.Clone.Git("cat-file", "commit", string(s.Fetch())), "gpgsig -----BEGIN SSH SIGNATURE-----")

	// The head's own pass is on the very commit that would land, and does not count for the candidate.
	s.setPolicy("strategy: fast-forward\npull_requests: {head_checks: [build]}")
	forwarded := s.Propose("forwarded")
	s.contains("the deferral", *s.enqueue("forwarded")[0].Detail, "the check build has not finished on its head")
	s.verdict = nil
	s.Report(forwarded.Head, "forwarded", "build", forge.Passed)
	s.awaitItem(forwarded, client.ItemStateValidating, "")
	s.verdict = passing
	s.awaitLanding(forwarded, forge.Merged)
	s.equal("the target", s.Fetch(), forwarded.Head)
	s.equal("the runs that CI was asked for", len(s.runs), 2)
}

func TestStacksAndDependenciesLandInOrder(t *testing.T) {
	s := newStory(t, onGitea)
	s.setUp("strategy: squash\npull_requests: {delete_branches: true}")
	base := s.Propose("base")
	top := s.ProposeFiles(forgetest.Proposal{Branch: "top", Target: "base"}, gittest.Files{"top.txt": "top\n"})
	unqueued := s.ProposeFiles(forgetest.Proposal{Branch: "unqueued", Target: "top"}, gittest.Files{"unqueued.txt": "later\n"})
	user := s.ProposeFiles(forgetest.Proposal{Branch: "user", Target: trunk, Body: "Depends-On: " + top.URL}, gittest.Files{"user.txt": "user\n"})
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

func TestTheForgeMergesAndItsResultIsVerified(t *testing.T) {
	gate := newGate(t)
	s := newStory(t, onGitea)
	s.Protect(trunk, forge.Protection{Checks: []forge.RequiredCheck{{Name: forge.StatusName}}})
	must(0, s.createAt(gate.before(s.Options().URL), "strategy: provider-native\npull_requests: {native_method: squash}"))(t)
	first, second, intruder := s.Propose("first"), s.Propose("second"), s.Propose("intruder")
	s.enqueue("1")
	landed := s.awaitLanding(first, forge.Merged)
	s.equal("the target", s.Fetch(), *landed.LandedCommit)
	lineage := must(s.api.Lineage(t.Context(), app, *landed.LandedCommit))(t)
	s.equal("the strategy in the lineage", lineage.Candidate.Steps[0].Strategy, client.StrategyProviderNative)
	s.equal("the tree", s.Clone.Tree(trunk), *lineage.Candidate.Tree)

	// Someone merges by hand between the queue's last look and its request.
	s.PostStatus(owner, intruder.Head, forge.StatusName, forge.Passed)
	reached, release := gate.hold("/pulls/2/merge")
	s.enqueue("2")
	s.await("the queue asks for the merge", reached)
	s.Merge(owner, intruder.Number)
	release()
	s.await("the queue freezes", func() bool { return s.queue().OperationalState == client.OperationalStateFrozen })
	s.contains("the incident", string(s.events("incident.opened")[0].Payload), "which was not tested")
	s.awaitItem(second, client.ItemStateCancelled, "")
}

func TestARefusedPushIsReportedAndALandingIsNeverLeftOpen(t *testing.T) {
	gate := newGate(t)
	s := newStory(t, onGitea)
	s.Protect(trunk, forge.Protection{})
	must(0, s.createAt(gate.before(s.Options().URL), ""))(t)
	pull := s.Propose("refused")
	s.enqueue("1")
	s.awaitComment(pull, "the remote refused the push")

	must(s.api.FixForge(t.Context(), client.FixForgeInput{Queue: app}))(t)
	mend := gate.fail("/merge", http.StatusBadGateway)
	must(s.api.RetryItem(t.Context(), client.ItemInput{Queue: app, Item: "1"}))(t)
	landed := s.awaitItem(pull, client.ItemStateCompleted, "")
	s.stop()
	s.equal("the state while the forge cannot be told", s.Read(pull.Number).State, forge.Open)
	mend()
	s.start()
	s.awaitLanding(pull, forge.Merged)
	s.equal("the item of a repeated request", s.enqueue("1")[0].Item.ID, landed.ID)
	s.equal("the target", s.Fetch(), *landed.LandedCommit)
}
