package forgetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

func pullRequests(t *testing.T, s *Scene) {
	pull := s.ProposeFiles(Proposal{Branch: "topic/one", Target: Target, Title: "Añadir <uno>", Body: "Depends-On: #9"}, gittest.Files{"one": "1\n"})
	equal(t, "the pull request", pull, forge.PullRequest{
		Number: pull.Number, URL: pull.URL, Title: "Añadir <uno>", Body: "Depends-On: #9", Author: Author, State: forge.Open,
		Target: Target, Branch: "topic/one", Head: s.Clone.Ref("topic/one"), Ref: pull.Ref, UpdatedAt: pull.UpdatedAt,
	})
	if !strings.HasPrefix(pull.URL, s.Options().URL+"/") || !strings.HasSuffix(pull.URL, fmt.Sprint("/", pull.Number)) || pull.UpdatedAt.IsZero() {
		t.Errorf("got the URL %q and the time %v", pull.URL, pull.UpdatedAt)
	}

	s.Push(s.GitURL(Author), s.Clone.Head(), "release")
	s.must(s.Forge.Retarget(t.Context(), pull.Number, "release"))
	s.must(s.Forge.Retarget(t.Context(), pull.Number, "release"))
	s.Retarget(Author, pull.Number, Target)
	s.Retarget(Reviewer, pull.Number, "release")
	heard, err := s.Forge.Conversation(t.Context(), s.Read(pull.Number))
	s.must(err)
	if r := heard.Retargetings; len(r) != 3 || r[2].Actor != Reviewer || r[2].At.IsZero() {
		t.Errorf("got the retargetings %+v, want three, the last by %s", r, Reviewer)
	}
	s.SetDraft(Author, pull.Number, true)
	s.Label(Author, pull.Number, "needs work")
	closed := s.Propose("closed")
	s.must(s.Forge.Close(t.Context(), closed.Number))
	s.must(s.Forge.Close(t.Context(), closed.Number))
	equal(t, "the state", s.Read(closed.Number).State, forge.Closed)

	open, err := s.Forge.OpenPullRequests(t.Context())
	s.must(err)
	if len(open) != 1 || open[0].Number != pull.Number || open[0].Head != pull.Head || !open[0].Draft || open[0].Target != "release" || !open[0].HasLabel("needs work") {
		t.Errorf("got the open pull requests %+v, want one labelled draft to release", open)
	}
}

func forks(t *testing.T, s *Scene) {
	pull := s.ProposeFiles(Proposal{Branch: "gift", Target: Target, Fork: true}, gittest.Files{"gift": "horse\n"})
	if !pull.Fork || pull.Author != Visitor || pull.Branch != "gift" {
		t.Errorf("got %+v, want the visitor's branch of a fork", pull)
	}
	equal(t, "the ref, as the queue's git reads it", s.Clone.Git("ls-remote", s.queueGitURL(), pull.Ref), string(pull.Head)+"\t"+pull.Ref)
}

func reviews(t *testing.T, s *Scene) {
	rules := s.Traits().Rules
	s.Protect(Target, rules)
	first := s.Propose("reviewed")
	standing := func(pull forge.PullRequest) (map[string]forge.Review, forge.Reviews) {
		all, err := s.Forge.Reviews(t.Context(), pull, rules)
		s.must(err)
		last := map[string]forge.Review{}
		for _, review := range all.Verdicts {
			if review.Verdict == forge.Approved && review.Revision != "" && review.At.IsZero() {
				t.Errorf("the approval %+v is undated", review)
			}
			review.At = time.Time{}
			last[review.Author] = review
		}
		return last, all
	}
	s.Review(Reviewer, first.Number, forge.Approved)
	s.OpenThread(Reviewer, first.Number, "reviewed.txt")
	s.Review(Colleague, first.Number, forge.ChangesRequested)
	s.RequestReview(Author, first.Number, Owner)
	last, all := standing(first)
	equal(t, "an approval, after a remark", last[Reviewer], forge.Review{Author: Reviewer, Verdict: forge.Approved, Revision: first.Head})
	equal(t, "a request for changes", last[Colleague].Verdict, forge.ChangesRequested)
	if rules.ResolvedThreads {
		equal(t, "the open threads", all.OpenThreads, 1)
	}
	if rules.RequestedReviews {
		equal(t, "the awaited reviews", all.Awaited, []string{Owner})
	}

	second := s.Revise(first)
	s.Review(Colleague, second.Number, forge.Approved)
	last, all = standing(second)
	if last[Reviewer].Verdict == forge.Approved && last[Reviewer].Revision == second.Head {
		t.Error("an approval carried over to a new revision")
	}
	equal(t, "a change of mind", last[Colleague], forge.Review{Author: Colleague, Verdict: forge.Approved, Revision: second.Head})
	if rules.LastPushApproval {
		equal(t, "the pusher", all.Pusher, Author)
	}

	s.Review(Colleague, second.Number, forge.Dismissed)
	if last, _ = standing(second); last[Colleague].Verdict == forge.Approved {
		t.Error("a dismissed approval still stands")
	}
}

func conversation(t *testing.T, s *Scene) {
	pull := s.Propose("discussed")
	s.Label(Reviewer, pull.Number, "queue")
	s.Comment(Visitor, pull.Number, "/queue")
	pull = s.Revise(pull)
	s.Unlabel(Colleague, pull.Number, "queue")
	s.Label(Author, pull.Number, "queue")
	s.EditComment(Owner, pull.Number, s.Comment(Reviewer, pull.Number, "Nice."), "/queue cancel")
	const many = 105
	for i := range many {
		s.Comment(Author, pull.Number, fmt.Sprint("Remark ", i))
	}

	heard, err := s.Forge.Conversation(t.Context(), s.Read(pull.Number))
	s.must(err)
	var labelings, comments []string
	for i, l := range heard.Labelings {
		labelings = append(labelings, fmt.Sprintf("%s %s removed=%t outdated=%t", l.Actor, l.Label, l.Removed, l.Outdated))
		if l.At.IsZero() || i > 0 && l.ID <= heard.Labelings[i-1].ID {
			t.Errorf("the labeling %+v is undated or out of order", l)
		}
	}
	for i, c := range heard.Comments {
		comments = append(comments, fmt.Sprintf("%s %s edited=%t outdated=%t", c.Actor, c.Body, c.Edited, c.Outdated))
		if c.At.IsZero() || i > 0 && c.ID <= heard.Comments[i-1].ID {
			t.Errorf("the comment %+v is undated or out of order", c)
		}
	}
	equal(t, "the labelings", labelings, []string{
		"reviewer queue removed=false outdated=true", "colleague queue removed=true outdated=false", "author queue removed=false outdated=false",
	})
	if len(comments) != 2+many {
		t.Fatalf("got %d comments, want %d", len(comments), 2+many)
	}
	equal(t, "the comments", comments[:3], []string{
		"visitor /queue edited=false outdated=true", "reviewer /queue cancel edited=true outdated=false", "author Remark 0 edited=false outdated=false",
	})
}

// stacks checks what tells whether an approval was given on top of the parent's present head.
func stacks(t *testing.T, s *Scene) {
	old := s.Propose("base")
	top := s.ProposeFiles(Proposal{Branch: "top", Target: "base"}, gittest.Files{"top": "top\n"})
	s.Review(Reviewer, top.Number, forge.Approved)
	approvals, err := s.Forge.Reviews(t.Context(), top, forge.Protection{})
	s.must(err)
	if pushed := s.AwaitPushNote(s.Revise(old)); pushed.Before(approvals.Verdicts[0].At) {
		t.Errorf("the push is dated %v, before the approval that it followed at %v", pushed, approvals.Verdicts[0].At)
	}
	pushed, err := s.Forge.PushedAt(t.Context(), old)
	s.must(err)
	equal(t, "the time of a head that has been replaced", pushed, time.Time{})

	// Gitea makes such a change in a user's name.
	if stage, unstacks := s.Stage.(interface{ Unstack(int, string) }); unstacks {
		stage.Unstack(top.Number, Target)
		heard, err := s.Forge.Conversation(t.Context(), s.Read(top.Number))
		s.must(err)
		if heard.UnstackedAt.IsZero() || len(heard.Retargetings) > 0 {
			t.Errorf("got the conversation %+v, want only the forge's own retargeting", heard)
		}
	}
}

func feedback(t *testing.T, s *Scene) {
	pull := s.Propose("told")
	for _, status := range []forge.Status{
		{State: forge.Running, Description: "Waiting"},
		{State: forge.Running, Description: "Waiting"},
		{State: forge.Failed, Description: strings.Repeat("x", forge.MaxStatusBytes), URL: "https://queue.example.com/1"},
		{State: forge.Passed, Description: "Landed", URL: "https://queue.example.com/2"},
	} {
		s.must(s.Forge.SetStatus(t.Context(), pull, status))
		shown, _ := s.Status(pull.Head)
		equal(t, "the status", shown, status)
	}

	id, err := s.Forge.WriteComment(t.Context(), pull.Number, 0, "First")
	s.must(err)
	again, err := s.Forge.WriteComment(t.Context(), pull.Number, id, "Second")
	s.must(err)
	repository, err := s.Forge.Repository(t.Context())
	s.must(err)
	heard, err := s.Forge.Conversation(t.Context(), pull)
	s.must(err)
	if c := heard.Comments; again != id || len(c) != 1 || c[0].ID != id || c[0].Body != "Second" || c[0].Actor != repository.Self {
		t.Errorf("got the comments %+v, want one by %s, edited in place", c, repository.Self)
	}
	_, err = s.Forge.WriteComment(t.Context(), pull.Number, id+1_000_000, "Third")
	failsWith(t, "editing a missing comment", err, fault.NotFound)

	s.Label(Author, pull.Number, "merge queue")
	s.Label(Author, pull.Number, "bug")
	s.must(s.Forge.RemoveLabel(t.Context(), pull.Number, "merge queue"))
	s.must(s.Forge.RemoveLabel(t.Context(), pull.Number, "merge queue"))
	equal(t, "the labels", s.Read(pull.Number).Labels, []string{"bug"})
}

func mergedByOurPush(t *testing.T, s *Scene) {
	merged, squashed := s.Propose("merged"), s.Propose("squashed")
	s.must(s.Forge.Protect(t.Context(), Target))
	land := func(pull forge.PullRequest, options ...gittest.Option) error {
		landed := s.Clone.Commit(Target, gittest.Files{pull.Branch + ".txt": pull.Branch + "\n"}, options...)
		s.Push(s.queueGitURL(), landed, Target)
		return errors.Join(s.Forge.MarkMerged(t.Context(), pull.Number, landed), s.Forge.MarkMerged(t.Context(), pull.Number, landed))
	}
	if err := land(merged, gittest.Merging(string(merged.Head))); !errors.Is(err, forge.ErrUnsupported) {
		s.must(err)
	}
	Eventually(t, "the pull request shows as merged", func() bool { return s.Read(merged.Number).State == forge.Merged })

	if err := land(squashed); s.Traits().Kind.MarksAnyCommit() {
		s.must(err)
		pull := s.Read(squashed.Number)
		equal(t, "the state after a squash", pull.State, forge.Merged)
		equal(t, "the merge commit", pull.MergeCommit, s.Clone.Head())
	} else if !errors.Is(err, forge.ErrUnsupported) {
		t.Errorf("marking a squash as merged: got the error %v, want ErrUnsupported", err)
	}

	s.must(s.Forge.DeleteBranch(t.Context(), merged.Branch))
	s.must(s.Forge.DeleteBranch(t.Context(), merged.Branch))
	equal(t, "the deleted branch", s.Clone.Git("ls-remote", s.GitURL(Owner), repo.BranchRef(merged.Branch)), "")
	equal(t, "the head, once the branch is gone", s.Read(merged.Number).Head, merged.Head)
}

func mergedByTheForge(t *testing.T, s *Scene) {
	s.Protect(Target, forge.Protection{})
	for strategy, parents := range map[repo.Strategy]int{repo.Merge: 2, repo.Squash: 1} {
		old := s.Propose(strings.ToLower(string(strategy)))
		pull := s.Revise(old)
		if _, err := s.Forge.Merge(t.Context(), forge.Merge{Number: pull.Number, Head: old.Head, Strategy: strategy}); err == nil {
			t.Fatal("a head that has been replaced was merged")
		}
		var landed repo.CommitID
		Eventually(t, "the forge merges", func() bool {
			var err error
			if landed, err = s.Forge.Merge(t.Context(), forge.Merge{Number: pull.Number, Head: pull.Head, Strategy: strategy}); err != nil {
				t.Log(err)
			}
			return err == nil
		})
		equal(t, "the target", s.Fetch(), landed)
		equal(t, "the state", s.Read(pull.Number).State, forge.Merged)
		equal(t, "the tree", s.Clone.Tree(Target), s.Clone.Tree(string(pull.Head)))
		// GitLab puts a merge commit on top of a squash, unless the project is set to fast-forward.
		if got := len(strings.Fields(s.Clone.Show(Target, "%P"))); got != parents && s.Traits().Kind != forge.GitLab {
			t.Errorf("%s made a commit with %d parents, want %d", strategy, got, parents)
		}
	}
	closed := s.Propose("closed")
	s.Close(Author, closed.Number)
	if _, err := s.Forge.Merge(t.Context(), forge.Merge{Number: closed.Number, Head: closed.Head, Strategy: repo.Merge}); !forge.IsRefusal(err) {
		t.Errorf("merging a closed pull request: got the error %v, want a refusal", err)
	}
}
