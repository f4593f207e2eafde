package forge_test

import (
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
)

func TestCommentsAreFollowedAsFarAsTheirAuthorMay(t *testing.T) {
	s := newStory(t, onGitea)
	s.setUp("")
	gift := s.ProposeFiles(forgetest.Proposal{Branch: "gift", Target: trunk, Fork: true}, gittest.Files{"gift.txt": "horse\n"})
	say := func(user, comment, answer string) {
		t.Helper()
		s.Comment(user, gift.Number, comment)
		s.awaitComment(gift, answer)
	}
	say(visitor, "/queue", "takes write access")
	say(author, "/queue priority=high", "may set a priority")
	say(owner, "/queue priority=urgent", "is not one of: normal, high")
	say(owner, "/queue priority=high", "a writer must approve")
	s.equal("the priority", s.awaitItem(gift, client.ItemStateBlocked, "fork").Priority, client.PriorityHigh)
	say(visitor, "/queue explain", "To visitor")
	say(visitor, "/queue cancel", "Removed by gitea:visitor")
	s.equal("the candidates that a fork's code reached", len(s.candidates()), 0)

	s.verdict = func(client.Candidate) forge.RunState { return forge.Failed }
	s.Review(reviewer, gift.Number, forge.Approved)
	s.Label(reviewer, gift.Number, label)
	s.awaitComment(gift, "**Failed.** The check build failed")
	s.await("the label is taken off", func() bool { return !s.Read(gift.Number).HasLabel(label) })

	// A restart neither repeats an instruction nor adds a comment.
	s.stop()
	s.start()
	s.verdict = passing
	s.Comment(reviewer, gift.Number, "/queue retry")
	s.equal("the requeues", s.awaitLanding(gift, forge.Merged).Requeues, 1)
	s.equal("the instructions", len(s.events("pull_request.instructed")), 8)
}

func TestEachChangeToAQueuedPullRequestHasItsEffect(t *testing.T) {
	s := newStory(t, onGitea)
	must(0, s.createAt(s.Options().URL, "checks_while_paused: false\npull_requests: {approvals: 1}"))(t)
	s.operate(client.OperationalStatePaused)
	s.Push(s.GitURL(author), s.Clone.Head(), "release")
	pull := s.Propose("changing")
	ask := func() {
		t.Helper()
		s.Review(reviewer, pull.Number, forge.Approved)
		s.enqueue(pull.URL)
		s.awaitItem(pull, client.ItemStateWaiting, "")
	}

	ask()
	s.SetDraft(author, pull.Number, true)
	s.awaitItem(pull, client.ItemStateBlocked, "it is a draft")
	s.SetDraft(author, pull.Number, false)
	s.Review(reviewer, pull.Number, forge.Dismissed)
	s.awaitItem(pull, client.ItemStateBlocked, "needs 1 approval")

	ask()
	pull = s.Revise(pull)
	s.awaitItem(pull, client.ItemStateStale, "moved from")
	s.awaitComment(pull, "Approvals do not carry over")
	s.contains("the deferral", *s.enqueue(pull.URL)[0].Detail, "needs 1 approval, and has 0")

	ask()
	s.Retarget(author, pull.Number, "release")
	s.awaitItem(pull, client.ItemStateCancelled, "targets release")
	s.Retarget(author, pull.Number, trunk)
	s.contains("the deferral", *s.enqueue(pull.URL)[0].Detail, "needs 1 approval, and has 0")
	s.Close(author, pull.Number)
	s.awaitItem(pull, client.ItemStateCancelled, "has been closed")
	s.equal("the admission of a closed pull request", s.enqueue(pull.URL)[0].Outcome, client.AdmissionOutcomeRejected)

	pull = s.Propose("impatient")
	ask()
	s.Merge(owner, pull.Number)
	s.equal("the reason", *s.awaitItem(pull, client.ItemStateCancelled, "").Reason, client.ReasonAlreadyInTarget)
	s.await("the bypass is recorded", func() bool { return len(s.events("target.bypassed")) == 1 })

	_, err := s.api.Enqueue(t.Context(), client.EnqueueInput{Queue: app, Changes: []string{"release"}})
	s.equal("a branch with no pull request", client.CodeOf(err), client.CodeNotFound)
}
