package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

type pull struct {
	forgetest.Proposal
	number            int
	author            string
	source            *repository
	head, mergeCommit repo.CommitID
	draft, closed     bool
	updatedAt         gh.Timestamp
	mergedAt          *gh.Timestamp
	labels            []string
	reviews           []*gh.PullRequestReview
	comments          []*gh.IssueComment
	events            []event
	// threads says of each whether it is resolved.
	threads []bool
}

func (p *pull) isOpen() bool { return !p.closed }

func label(name string) *gh.Label { return &gh.Label{Name: name, Description: new("")} }

func (s *Site) wirePull(p *pull) *gh.PullRequest {
	wire := &gh.PullRequest{
		Number: &p.number, HTMLURL: new(fmt.Sprintf("%s/pull/%d", s.url(), p.number)), Title: &p.Title, Body: &p.Body, User: user(p.author),
		State: new("open"), Draft: &p.draft, Labels: each(p.labels, label), UpdatedAt: &p.updatedAt, MergedAt: p.mergedAt,
		// Before a merge, this is the trial merge that GitHub makes.
		MergeCommitSHA: new(cmp.Or(string(p.mergeCommit), strings.Repeat("f", 40))),
		Head:           &gh.PullRequestBranch{Ref: &p.Branch, SHA: new(string(p.head)), Repo: p.source.wire()},
		Base:           &gh.PullRequestBranch{Ref: &p.Target, Repo: s.origin.wire()},
	}
	if p.closed {
		wire.State = new("closed")
	}
	return wire
}

func (s *Site) changed(p *pull, kind, action string) {
	p.updatedAt = s.now()
	s.deliver(kind, gh.PullRequestEvent{Action: &action, PullRequest: s.wirePull(p)})
}

func (s *Site) setHead(p *pull, head repo.CommitID) {
	p.head = head
	s.origin.Keep(fmt.Sprintf("refs/pull/%d/head", p.number), p.source.Repository, head)
	s.changed(p, "pull_request", "synchronize")
}

func (s *Site) close(p *pull) {
	p.closed = true
	s.changed(p, "pull_request", "closed")
}

func (s *Site) markMerged(p *pull, commit repo.CommitID) {
	p.mergeCommit, p.mergedAt = commit, new(s.now())
	s.close(p)
}

func (s *Site) retarget(login string, p *pull, target string) {
	p.Target = target
	p.events = append(p.events, event{ID: *s.newID(), Event: "base_ref_changed", Actor: user(login), CreatedAt: s.apart()})
	s.changed(p, "pull_request", "edited")
}

func onPull(answer func(*Site, *call, *pull) (int, any)) func(*Site, *call) (int, any) {
	return func(s *Site, c *call) (int, any) {
		number := int(cmp.Or(c.id("pull_number"), c.id("issue_number")))
		if number < 1 || number > len(s.pulls) {
			return notFound()
		}
		return answer(s, c, s.pulls[number-1])
	}
}

func (s *Site) listPulls(c *call) (int, any) {
	state := cmp.Or(c.FormValue("state"), "open")
	listed := where(s.pulls, func(p *pull) bool { return state == "all" || p.isOpen() == (state == "open") })
	if c.FormValue("direction") != "asc" {
		slices.Reverse(listed)
	}
	return http.StatusOK, each(page(c, listed), s.wirePull)
}

func (s *Site) getPull(_ *call, p *pull) (int, any) { return http.StatusOK, s.wirePull(p) }

func (s *Site) updatePull(c *call, p *pull) (int, any) {
	var asked struct{ State, Base string }
	s.decode(c, &asked)
	if p.mergedAt != nil || asked.Base != "" && (p.closed || s.origin.Branch(asked.Base) == "") {
		return http.StatusUnprocessableEntity, refusal{"Validation Failed"}
	}
	if asked.Base != "" {
		s.retarget(c.login, p, asked.Base)
	}
	if asked.State == "closed" {
		s.close(p)
	}
	return s.getPull(c, p)
}

func (s *Site) mergePull(c *call, p *pull) (int, any) {
	var asked struct {
		SHA    repo.CommitID
		Method string `json:"merge_method"`
	}
	s.decode(c, &asked)
	if cmp.Or(asked.SHA, p.head) != p.head {
		return http.StatusConflict, refusal{"Head branch was modified. Review and try the merge again."}
	}
	if reason := s.merge(c.login, p, repo.Strategy(strings.ToUpper(cmp.Or(asked.Method, "merge")))); reason != "" {
		return http.StatusMethodNotAllowed, refusal{reason}
	}
	return http.StatusOK, gh.PullRequestMergeResult{Merged: new(true), SHA: new(string(p.mergeCommit)), Message: new("Pull Request successfully merged")}
}

// merge returns why it did not, or nothing.
func (s *Site) merge(login string, p *pull, strategy repo.Strategy) string {
	const notMergeable = "Pull Request is not mergeable"
	push := githost.Push{Repository: s.origin.Repository, User: login, Branch: p.Target, Old: s.origin.Branch(p.Target), New: p.head}
	if p.closed || p.draft {
		return notMergeable
	}
	if reason := s.violation(change{Push: push, merging: p}); reason != "" {
		return reason
	}
	var err error
	if push.New, err = s.origin.Merge(p.Target, p.head, strategy, fmt.Sprintf("%s (#%d)", p.Title, p.number)); err != nil {
		return notMergeable
	}
	s.markMerged(p, push.New)
	s.branchMoved(push)
	return ""
}
