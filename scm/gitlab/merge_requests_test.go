package gitlab_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitlab/gitlabtest"
)

func reviewsOf(t *testing.T, s *forgetest.Scene, pull forge.PullRequest) forge.Reviews {
	t.Helper()
	reviews, err := s.Forge.Reviews(t.Context(), pull, forge.Protection{})
	must(t, err)
	return reviews
}

func verdictOf(t *testing.T, s *forgetest.Scene, pull forge.PullRequest, author string) forge.Review {
	t.Helper()
	verdicts := reviewsOf(t, s, pull).Verdicts
	i := slices.IndexFunc(verdicts, func(review forge.Review) bool { return review.Author == author })
	if i < 0 {
		t.Fatalf("%s has no verdict among %+v", author, verdicts)
	}
	return verdicts[i]
}

func TestAnApprovalStaysWithTheRevisionThatWasShown(t *testing.T) {
	_, s := setup(t, premium)
	first := s.Propose("topic")
	s.Review(forgetest.Reviewer, first.Number, forge.Approved)
	second := s.Revise(first)
	s.Review(forgetest.Colleague, first.Number, forge.Approved)
	// Back to the first revision: the later approval is not of it, although it is later than the commit.
	s.Push(s.GitURL(forgetest.Author), first.Head, first.Branch)
	want(t, "the earlier approval", verdictOf(t, s, first, forgetest.Reviewer).Revision, first.Head)
	want(t, "the later approval", verdictOf(t, s, first, forgetest.Colleague).Revision, second.Head)
}

func TestAnUndatedApprovalRightAfterAPushCountsForNothing(t *testing.T) {
	stage, s := setup(t, modest)
	pull := s.Revise(s.Propose("topic"))
	stage.ApproveAtOnce(forgetest.Reviewer, pull.Number)
	s.Comment(forgetest.Reviewer, pull.Number, "approved this merge request")
	s.Review(forgetest.Colleague, pull.Number, forge.Approved)
	s.Comment(forgetest.Reviewer, pull.Number, "approved this merge request")
	want(t, "the hasty approval", verdictOf(t, s, pull, forgetest.Reviewer).Revision, "")
	want(t, "the later approval", verdictOf(t, s, pull, forgetest.Colleague).Revision, pull.Head)
}

func TestAskingAgainDoesNotClearARequestForChanges(t *testing.T) {
	_, s := setup(t, premium)
	pull := s.Propose("topic")
	s.Review(forgetest.Reviewer, pull.Number, forge.ChangesRequested)
	s.RequestReview(forgetest.Author, pull.Number, forgetest.Reviewer)
	want(t, "the verdict", verdictOf(t, s, pull, forgetest.Reviewer).Verdict, forge.ChangesRequested)
}

func TestRulesOfOneMergeRequest(t *testing.T) {
	stage, s := setup(t, premium)
	parent, pull := s.Propose("parent"), s.Propose("topic")
	stage.RequireCodeOwner("*.txt", forgetest.Colleague)
	stage.Hold(pull.Number, time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC), parent.Number)
	s.Review(forgetest.Reviewer, pull.Number, forge.Approved)
	s.OpenThread(forgetest.Reviewer, pull.Number, "topic.txt")
	reviews := reviewsOf(t, s, pull)
	want(t, "the quorums", reviews.Quorums, []forge.Quorum{{Name: "*.txt", Approvals: 1}})
	want(t, "the holds", reviews.Holds, []string{"it is set to merge after 2999-01-01T00:00:00Z", "it depends on " + parent.URL + ", which has not been merged"})

	s.Review(forgetest.Colleague, parent.Number, forge.Approved)
	s.Merge(forgetest.Author, parent.Number)
	stage.Hold(pull.Number, time.Unix(1, 0), parent.Number)
	stage.ResolveThreads(pull.Number)
	s.Review(forgetest.Colleague, pull.Number, forge.Approved)
	reviews = reviewsOf(t, s, pull)
	reviews.Verdicts = nil
	want(t, "the rest", reviews, forge.Reviews{Quorums: []forge.Quorum{{Name: "*.txt", Approvals: 1, Approvers: []string{forgetest.Colleague}}}})
}

func TestQuotedTextRunsNoQuickAction(t *testing.T) {
	_, s := setup(t, premium)
	pull := s.Propose("topic")
	_, err := s.Forge.WriteComment(t.Context(), pull.Number, 0, "The check said:\n/close")
	must(t, err)
	want(t, "the state", s.Read(pull.Number).State, forge.Open)
	s.Comment(forgetest.Author, pull.Number, "The check said:\n/close")
	want(t, "the state after a user's comment", s.Read(pull.Number).State, forge.Closed)
}

func TestALabelIsRemovedInAnySpelling(t *testing.T) {
	_, s := setup(t, premium)
	pull := s.Propose("topic")
	s.Label(forgetest.Author, pull.Number, "Merge-Queue")
	must(t, s.Forge.RemoveLabel(t.Context(), pull.Number, "merge-queue"))
	want(t, "the labels", s.Read(pull.Number).Labels, nil)
}

func TestARefusedMergeSaysWhy(t *testing.T) {
	stage, s := setup(t, premium)
	pull := s.Propose("topic")
	merge := func(strategy repo.Strategy) (repo.CommitID, error) {
		return s.Forge.Merge(t.Context(), forge.Merge{Number: pull.Number, Head: pull.Head, Strategy: strategy})
	}
	refused := func(strategy repo.Strategy, reason string) {
		t.Helper()
		if _, err := merge(strategy); !forge.IsRefusal(err) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got the error %v, want a refusal with %q", err, reason)
		}
	}
	refused(repo.Rebase, "makes merge commits")
	stage.Configure(func(settings *gitlabtest.Settings) { settings.MergeMethod, settings.ThreadsMustBeResolved = "ff", true })
	refused(repo.Merge, "only fast-forwards")
	s.OpenThread(forgetest.Reviewer, pull.Number, "topic.txt")
	refused(repo.Rebase, "discussions_not_resolved")

	stage.ResolveThreads(pull.Number)
	landed, err := merge(repo.Rebase)
	must(t, err)
	want(t, "the target", []repo.CommitID{landed, s.Fetch()}, []repo.CommitID{pull.Head, pull.Head})
}
