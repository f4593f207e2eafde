package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

func (s *Site) refusePush(push githost.Push) string {
	defer s.lock()()
	switch to := s.repositories[push.Repository.Name]; {
	case to == s.origin && s.may(push.User, "contents=write"):
		return s.violation(change{Push: push})
	case to.owner == push.User:
		return ""
	}
	return "Permission to " + push.Repository.Name + " denied to " + push.User
}

func (s *Site) pushed(push githost.Push) {
	defer s.lock()()
	s.branchMoved(push)
}

// branchMoved notes a push, and gives it its effect on pull requests.
func (s *Site) branchMoved(push githost.Push) {
	to := s.repositories[push.Repository.Name]
	to.pushedAt = s.now()
	for _, p := range where(s.pulls, (*pull).isOpen) {
		isHead, isBase := p.source == to && p.Branch == push.Branch, to == s.origin && p.Target == push.Branch
		switch {
		case (isHead || isBase) && push.New == "":
			s.close(p)
		case isHead:
			to.pushedAt = s.apart()
			s.setHead(p, push.New)
		case isBase && s.origin.Reaches(push.New, p.head):
			s.markMerged(p, push.New)
		}
	}
	none := repo.CommitID(strings.Repeat("0", 40))
	entry := &gh.RepositoryActivity{
		ID: *s.newID(), Ref: repo.BranchRef(push.Branch), Before: string(cmp.Or(push.Old, none)), After: string(cmp.Or(push.New, none)),
		Timestamp: new(to.pushedAt), Actor: &gh.RepositoryActor{Login: &push.User}, ActivityType: "push",
	}
	for kind, holds := range map[string]bool{"branch_creation": push.Old == "", "branch_deletion": push.New == "", "force_push": push.Forced} {
		if holds {
			entry.ActivityType = kind
		}
	}
	to.activity = slices.Insert(to.activity, 0, entry)
	if to == s.origin {
		s.deliver("push", gh.PushEvent{Ref: &entry.Ref, Before: &entry.Before, After: &entry.After})
	}
}

// listActivity hides a fork from the App, which is not installed there, as GitHub does when the repository is private.
func (s *Site) listActivity(c *call) (int, any) {
	of := s.repositories[c.PathValue("owner")+"/"+c.PathValue("repo")]
	if of != s.origin && c.login == QueueApp {
		return notFound()
	}
	return http.StatusOK, page(c, where(of.activity, func(entry *gh.RepositoryActivity) bool { return entry.Ref == cmp.Or(c.FormValue("ref"), entry.Ref) }))
}

func (s *Site) deleteRef(c *call) (int, any) {
	branch := strings.TrimPrefix(c.PathValue("ref"), "heads/")
	push := githost.Push{Repository: s.origin.Repository, User: c.login, Branch: branch, Old: s.origin.Branch(branch)}
	if push.Old == "" {
		return http.StatusUnprocessableEntity, refusal{"Reference does not exist"}
	}
	if reason := s.violation(change{Push: push}); reason != "" {
		return http.StatusUnprocessableEntity, refusal{reason}
	}
	s.origin.DeleteBranch(branch)
	s.branchMoved(push)
	return http.StatusNoContent, nil
}

func (s *Site) getBranch(c *call) (int, any) {
	name := c.PathValue("branch")
	if s.origin.Branch(name) == "" {
		return http.StatusNotFound, refusal{"Branch not found"}
	}
	var branch struct {
		Name       string `json:"name"`
		Protected  bool   `json:"protected"`
		Protection struct {
			Enabled bool `json:"enabled"`
		} `json:"protection"`
	}
	branch.Name, branch.Protection.Enabled = name, s.classic[name] != nil
	branch.Protected = branch.Protection.Enabled || len(s.rulesetsOf(name)) > 0
	return http.StatusOK, branch
}
