package gitlabtest

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

// mergeStatus names the first merge check that fails.
func (s *Stage) mergeStatus(mr *mergeRequest) string {
	head := s.headPipeline(mr)
	switch {
	case mr.State != opened:
		return "not_open"
	case mr.Draft:
		return "draft_status"
	case s.settings.PipelineMustSucceed && (head == nil || head.Status != "success"):
		return "ci_must_pass"
	case s.settings.ThreadsMustBeResolved && slices.ContainsFunc(mr.threads, (*thread).isOpen):
		return "discussions_not_resolved"
	case slices.ContainsFunc(s.approvalState(mr), func(rule approvalRule) bool { return len(rule.ApprovedBy) < rule.Required }):
		return "not_approved"
	case s.settings.MergeMethod != "merge" && !s.origin.Reaches(mr.Head, s.origin.Branch(mr.Target)):
		return "need_rebase"
	}
	return "mergeable"
}

// Merge merges as a user.
func (s *Stage) Merge(user string, number int) {
	s.change(number, func(mr *mergeRequest) {
		if answer := s.merge(s.user(user), mr, mr.Head, false); answer.status != http.StatusOK {
			s.t.Fatalf("%s could not merge !%d: %v", user, number, answer)
		}
	})
}

func (s *Stage) acceptMergeRequest(c call, mr *mergeRequest) reply {
	accept := struct {
		SHA    repo.CommitID `json:"sha"`
		Squash bool          `json:"squash"`
	}{SHA: mr.Head}
	if !c.decode(&accept) {
		return badRequest
	}
	return s.merge(c.user, mr, accept.SHA, accept.Squash)
}

func (s *Stage) merge(by *user, mr *mergeRequest, head repo.CommitID, squash bool) reply {
	switch {
	case !s.mayPush(by, mr.Target) && !s.admits(by, mr.Target, func(rule *branchRule) []grant { return rule.Merge }):
		return unauthorized
	case s.mergeStatus(mr) != "mergeable":
		return refused(http.StatusMethodNotAllowed, "405 Method Not Allowed")
	case head != mr.Head:
		return refused(http.StatusConflict, "SHA does not match HEAD of source branch: "+string(mr.Head))
	}
	landed, err := s.land(mr, squash)
	if err != nil {
		return refused(http.StatusUnprocessableEntity, "Branch cannot be merged")
	}
	s.end(mr, "merged")
	s.refresh(githost.Push{Repository: s.origin, Branch: mr.Target, New: landed})
	return s.detailed(mr)
}

// land squashes onto the merge base, as GitLab does, and then merges or fast-forwards.
func (s *Stage) land(mr *mergeRequest, squash bool) (_ repo.CommitID, err error) {
	head, target := mr.Head, repo.BranchRef(mr.Target)
	if squash {
		base, err := s.origin.Git("merge-base", target, string(head))
		if err != nil {
			return "", err
		}
		squashed, err := s.origin.Git("commit-tree", string(head)+"^{tree}", "-p", base, "-m", mr.Title)
		if err != nil {
			return "", err
		}
		head, mr.SquashCommit = repo.CommitID(squashed), repo.CommitID(squashed)
	}
	if s.settings.MergeMethod == "ff" {
		_, err = s.origin.Git("update-ref", target, string(head))
		return head, err
	}
	mr.MergeCommit, err = s.origin.Merge(mr.Target, head, repo.Merge, fmt.Sprintf("Merge branch '%s' into '%s'", mr.Branch, mr.Target))
	return mr.MergeCommit, err
}
