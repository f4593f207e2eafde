package forge_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
)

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
			if s.Traits().Kind.MarksAnyCommit() {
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
	reported := must(s.api.AuditReport(t.Context(), app, client.Period{}))(t).Commits[0]
	s.equal("its standing", reported.Standing, client.StandingVerified)
	s.equal("its tested commit", *reported.TestedCommit, *landed.TestedCommit)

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
	must(s.api.RetryItem(t.Context(), client.RetryItemInput{Queue: app, Item: "1"}))(t)
	landed := s.awaitItem(pull, client.ItemStateCompleted, "")
	s.stop()
	s.equal("the state while the forge cannot be told", s.Read(pull.Number).State, forge.Open)
	mend()
	s.start()
	s.awaitLanding(pull, forge.Merged)
	s.equal("the item of a repeated request", s.enqueue("1")[0].Item.ID, landed.ID)
	s.equal("the target", s.Fetch(), *landed.LandedCommit)
}

func TestUpdatedBranchesEndAsMerged(t *testing.T) {
	t.Parallel()
	for strategy, stage := range map[string]func(*testing.T) forgetest.Stage{"squash": onGitHub, "rebase": onGitLab} {
		t.Run(strategy, func(t *testing.T) {
			s := newStory(t, stage)
			pulls := []forge.PullRequest{s.Revise(s.Propose("first")), s.Propose("second")}
			gift := s.ProposeFiles(forgetest.Proposal{Branch: "gift", Target: trunk, Fork: true}, gittest.Files{"gift.txt": "horse\n"})
			s.setUp("strategy: " + strategy + "\npull_requests: {update_branches: true, delete_branches: true}")
			s.Review(reviewer, gift.Number, forge.Approved)
			s.enqueue("1", "2", "3")
			for _, pull := range pulls {
				s.equal("the commit that landed", *s.awaitLanding(pull, forge.Merged).LandedCommit, s.Read(pull.Number).Head)
				s.equal("the branch", s.Clone.Git("ls-remote", s.GitURL(owner), "refs/heads/"+pull.Branch), "")
			}
			s.awaitComment(gift, "/commit/"+*s.awaitLanding(gift, forge.Closed).LandedCommit)
		})
	}
}

// Own push: the queue updates a branch, loses the race for the target, and must not take its commit for a new revision.
func TestALostRaceForTheTargetCostsAnUpdatedBranchNothing(t *testing.T) {
	gate := newGate(t)
	s := newStory(t, onGitLab)
	must(0, s.createAt(gate.before(s.Options().URL), "strategy: squash\npull_requests: {update_branches: true, approvals: 1, auto_enqueue: true}"))(t)
	pull := s.Propose("raced")
	reached, release := gate.holdWhen(func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/merge_requests/1") && s.Read(pull.Number).Head != pull.Head
	})
	s.Review(reviewer, pull.Number, forge.Approved)
	s.await("the branch has been updated", reached)
	s.Push(s.GitURL(owner), s.Clone.Commit(trunk, gittest.Files{"intruder.txt": "first\n"}), trunk)
	release()
	s.equal("the revision that landed", s.awaitLanding(pull, forge.Merged).Revision, pull.Head)
	s.equal("the admissions", len(s.events("item.admitted")), 1)
	s.equal("the submissions", len(s.events("submission.prepared")), 2)
}

// Blocked head: the forge refuses to merge the first pull request, and says why.
func TestAMergeThatTheForgeRefusesHoldsUpNobody(t *testing.T) {
	gate := newGate(t)
	s := newStory(t, onGitea)
	must(0, s.createAt(gate.before(s.Options().URL), "strategy: provider-native"))(t)
	refused, next := s.Propose("refused"), s.Propose("next")
	gate.fail("/pulls/1/merge", http.StatusMethodNotAllowed)
	s.enqueue("1", "2")
	s.awaitLanding(next, forge.Merged)
	s.awaitComment(refused, "on Gitea: Method Not Allowed")
}
