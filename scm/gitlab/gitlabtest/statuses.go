package gitlabtest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

type posting struct {
	Name, State, Ref, Description string
	TargetURL                     string `json:"target_url"`
}

// PostStatus names no ref, so the status joins the commit's newest pipeline.
func (s *Stage) PostStatus(user string, commit repo.CommitID, name string, state forge.RunState) {
	s.t.Helper()
	defer s.lock()()
	if answer := s.post(s.user(user), commit, posting{Name: name, State: statusWords[state]}); answer.status != http.StatusCreated {
		s.t.Fatalf("%s could not post the status %s: %v", user, name, answer)
	}
}

func (s *Stage) post(by *user, commit repo.CommitID, status posting) reply {
	if s.origin.Resolve(string(commit)) == "" {
		return refused(http.StatusNotFound, "404 Commit Not Found")
	}
	p := last(s.pipelinesOn(string(commit)), func(p *pipeline) bool { return status.Ref == "" || p.Ref == status.Ref })
	if p == nil {
		branch, _ := s.origin.Git("for-each-ref", "--count=1", "--format=%(refname:short)", "--contains", string(commit), "refs/heads")
		if status.Ref+branch == "" {
			return refused(http.StatusNotFound, "404 References for commit Not Found")
		}
		p = s.newPipeline(commit, cmp.Or(status.Ref, branch), "external")
	}
	j := last(p.jobs, func(j *job) bool { return j.route == "" && j.Name == status.Name && j.Author == by && j.isOpen() })
	switch {
	case j == nil:
		j = s.add(p, job{Name: status.Name, Author: by})
	case status.State == "pending" || status.State == j.Status:
		return refused(http.StatusBadRequest, fmt.Sprintf("Cannot transition status via :run from :%s", j.Status))
	}
	j.Status, j.Description, j.TargetURL = status.State, status.Description, cmp.Or(status.TargetURL, j.TargetURL)
	s.settle(p)
	return created(j)
}

func (s *Stage) statusesOn(commit string) (all []*job) {
	for _, p := range s.pipelinesOn(commit) {
		all = append(all, p.jobs...)
	}
	return all
}

// Status is the queue's latest.
func (s *Stage) Status(commit repo.CommitID) (forge.Status, bool) {
	defer s.lock()()
	j := last(s.statusesOn(string(commit)), func(j *job) bool { return j.Name == forge.StatusName && j.Author.Username == Bot })
	if j == nil {
		return forge.Status{}, false
	}
	states := map[string]forge.RunState{"running": forge.Running, "success": forge.Passed, "failed": forge.Failed}
	return forge.Status{State: states[j.Status], Description: j.Description, URL: j.TargetURL}, true
}

func (s *Stage) routeStatuses() {
	s.inProject("POST", "/statuses/{sha}", developer, func(c call) reply {
		var status posting
		if !c.decode(&status) || len(status.Description) > 255 {
			return badRequest
		}
		return s.post(c.user, repo.CommitID(c.PathValue("sha")), status)
	})
	s.inProject("GET", "/repository/commits/{sha}/statuses", reporter, func(c call) reply {
		return page(c, where(s.statusesOn(c.PathValue("sha")), func(j *job) bool { return !j.retried || c.query("all") == "true" }))
	})
	s.inProject("GET", "/repository/commits/{sha}", reporter, func(c call) reply {
		parents, err := s.origin.Git("log", "-1", "--format=%P", "--end-of-options", c.PathValue("sha"))
		if err != nil {
			return notFound
		}
		return ok(struct {
			Parents []string `json:"parent_ids"`
		}{strings.Fields(parents)})
	})
}
