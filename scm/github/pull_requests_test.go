package github_test

import (
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
)

func TestALabelIsOutdatedByAForksPush(t *testing.T) {
	for name, config := range map[string]githubtest.Config{"ActivityHidden": {}, "ActivityShown": {Token: true}} {
		t.Run(name, func(t *testing.T) {
			site, s := newScene(t, config)
			first := s.ProposeFiles(forgetest.Proposal{Branch: "gift", Target: forgetest.Target, Fork: true}, gittest.Files{"gift": "1\n"})
			outdated := func(pull forge.PullRequest) bool {
				return must(s.Forge.Conversation(t.Context(), pull))(t).Labelings[0].Outdated
			}
			site.Label(forgetest.Reviewer, first.Number, "queue")
			expect(t, "outdated before the push", outdated(first), false)

			s.Push(site.Fork(forgetest.Visitor), s.Clone.Commit("gift", gittest.Files{"gift": "2\n"}), "gift")
			expect(t, "outdated after the push", outdated(s.Read(first.Number)), true)
		})
	}
}

func TestOpenThreadsAreCountedOnEveryPage(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	pull := s.Propose("debated")
	for range 100 {
		site.OpenThread(forgetest.Reviewer, pull.Number, "debated.txt")
	}
	site.ResolveThreads(pull.Number)
	site.OpenThread(forgetest.Reviewer, pull.Number, "debated.txt")
	site.Review(forgetest.Reviewer, pull.Number, forge.ChangesRequested)
	reviews := must(s.Forge.Reviews(t.Context(), pull, forge.Protection{ResolvedThreads: true}))(t)
	expect(t, "the open threads and the verdicts", [2]int{reviews.OpenThreads, len(reviews.Verdicts)}, [2]int{1, 1})
}

func TestAwkwardNamesStayText(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	const label = "ready/50%?#1"
	pull := s.Propose("fix#1%")
	site.Label(forgetest.Author, pull.Number, label)
	succeeds(t, s.Forge.RemoveLabel(t.Context(), pull.Number, label))
	expect(t, "the labels", len(s.Read(pull.Number).Labels), 0)
	succeeds(t, s.Forge.SetStatus(t.Context(), pull, forge.Status{State: forge.Running, Description: "Behind 🚀"}))
	expect(t, "the role", must(s.Forge.Role(t.Context(), "owner/permission?"))(t), forge.Stranger)
	succeeds(t, s.Forge.DeleteBranch(t.Context(), pull.Branch))
	expect(t, "the state without a branch", s.Read(pull.Number).State, forge.Closed)
}

func TestARefusalOfGitHubsIsPassedOn(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	pull := s.Propose("unapproved")
	site.Protect(forgetest.Target, forge.Protection{Approvals: 1})
	_, err := s.Forge.Merge(t.Context(), forge.Merge{Number: pull.Number, Head: pull.Head, Strategy: "REBASE"})
	failsWith(t, err, fault.FailedPrecondition, "pull_request")
	failsWith(t, s.Forge.DeleteBranch(t.Context(), forgetest.Target), fault.FailedPrecondition, "deletion")
}
