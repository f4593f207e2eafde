package githubtest

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/github"
)

func (s *Site) Traits() forgetest.Traits {
	return forgetest.Traits{
		Kind: forge.GitHub, Producer: Actions, NamesBranches: true, SteersRuns: true,
		Rules: forge.Protection{
			Approvals: 2, CodeOwners: true, LastPushApproval: true, ResolvedThreads: true, SignedCommits: true, LinearHistory: true,
			Checks: []forge.RequiredCheck{{Name: "build", Producer: fmt.Sprint("app:", accounts[Actions].id)}, {Name: "lint"}},
		},
	}
}

func (s *Site) url() string { return s.server.URL + "/" + s.origin.Name }

func (s *Site) Options() scm.Options {
	if s.config.Token {
		return s.OptionsOf(machineUser)
	}
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
	return scm.Options{URL: s.url(), Secret: strings.TrimSpace(fmt.Sprintf("%d\n%s", accounts[QueueApp].id, key)), HTTP: s.server.Client()}
}

// OptionsOf hold a user's token.
func (s *Site) OptionsOf(login string) scm.Options {
	return scm.Options{URL: s.url(), Secret: tokenOf(login), HTTP: s.server.Client()}
}

func (s *Site) Connect(options scm.Options) scm.Forge {
	s.t.Helper()
	adapter, err := github.New(options)
	if err != nil {
		s.t.Fatal(err)
	}
	return adapter
}

func (s *Site) gitURL(login, name string) string {
	return fmt.Sprintf("http://%s:%s@%s/%s.git", login, tokenOf(login), s.server.Listener.Addr(), name)
}

func (s *Site) GitURL(login string) string { return s.gitURL(login, s.origin.Name) }

func (s *Site) Fork(login string) string {
	defer s.lock()()
	name := login + "/" + repositoryName
	if s.repositories[name] == nil {
		s.repositories[name] = &repository{Repository: s.git.Fork(name, s.origin.Repository), owner: login, pushedAt: s.now()}
	}
	return s.gitURL(login, name)
}

func (s *Site) Open(login string, proposal forgetest.Proposal) int {
	defer s.lock()()
	p := &pull{Proposal: proposal, number: len(s.pulls) + 1, author: login, source: s.origin}
	if proposal.Fork {
		p.source = s.repositories[login+"/"+repositoryName]
	}
	s.pulls = append(s.pulls, p)
	s.apart()
	s.setHead(p, p.source.Branch(p.Branch))
	return p.number
}

// on acts on a pull request with the site locked.
func (s *Site) on(number int, act func(*pull)) {
	defer s.lock()()
	act(s.pulls[number-1])
}

// AwaitHead has nothing to wait for: a push has had its effect by the time that it returns.
func (s *Site) AwaitHead(number int, head repo.CommitID) {
	s.on(number, func(p *pull) {
		if p.head != head {
			s.t.Fatalf("the head of #%d is %s, want %s", number, p.head, head)
		}
	})
}

func (s *Site) SetDraft(_ string, number int, draft bool) {
	s.on(number, func(p *pull) {
		p.draft = draft
		s.changed(p, "pull_request", map[bool]string{true: "converted_to_draft", false: "ready_for_review"}[draft])
	})
}

func (s *Site) Retarget(login string, number int, target string) {
	s.on(number, func(p *pull) { s.retarget(login, p, target) })
}

// Unstack is GitHub retargeting a pull request by itself, when the branch of a merged one is deleted from under it.
func (s *Site) Unstack(number int, target string) {
	s.on(number, func(p *pull) {
		s.retarget(forgetest.Owner, p, target)
		p.events[len(p.events)-1].Event = "automatic_base_change_succeeded"
	})
}

func (s *Site) Close(_ string, number int) { s.on(number, s.close) }

func (s *Site) Merge(login string, number int) {
	s.on(number, func(p *pull) {
		if reason := s.merge(login, p, repo.Merge); reason != "" {
			s.t.Fatalf("%s could not merge #%d: %s", login, number, reason)
		}
	})
}

func (s *Site) Review(login string, number int, verdict forge.Verdict) {
	s.on(number, func(p *pull) {
		if verdict != forge.Dismissed {
			s.review(login, p, string(verdict))
			return
		}
		given := where(p.reviews, func(r *gh.PullRequestReview) bool { return r.User.GetLogin() == login && r.GetState() != "COMMENTED" })
		given[len(given)-1].State = new("DISMISSED")
		s.changed(p, "pull_request_review", "dismissed")
	})
}

func (s *Site) RequestReview(_ string, number int, _ string) {
	s.on(number, func(p *pull) { s.changed(p, "pull_request", "review_requested") })
}

func (s *Site) OpenThread(login string, number int, _ string) {
	s.on(number, func(p *pull) {
		p.threads = append(p.threads, false)
		s.review(login, p, "COMMENTED")
	})
}

// ResolveThreads resolves all that a pull request has.
func (s *Site) ResolveThreads(number int) {
	s.on(number, func(p *pull) {
		p.threads = slices.Repeat([]bool{true}, len(p.threads))
		s.changed(p, "pull_request_review_thread", "resolved")
	})
}

func (s *Site) Comment(login string, number int, body string) (id int64) {
	s.on(number, func(p *pull) { id = s.comment(login, p, body).GetID() })
	return id
}

func (s *Site) EditComment(_ string, number int, id int64, body string) {
	s.on(number, func(*pull) { s.editComment(id, body) })
}

func (s *Site) Label(login string, number int, label string) {
	s.on(number, func(p *pull) { s.setLabel(login, p, label, true) })
}

func (s *Site) Unlabel(login string, number int, label string) {
	s.on(number, func(p *pull) { s.setLabel(login, p, label, false) })
}

var (
	checkWords = map[forge.RunState]string{
		forge.Queued: "queued", forge.Running: "in_progress", forge.Passed: "success", forge.Failed: "failure", forge.Errored: "action_required",
		forge.Skipped: "skipped", forge.Neutral: "neutral", forge.Cancelled: "cancelled",
	}
	statusWords = map[forge.RunState]string{forge.Running: "pending", forge.Passed: "success", forge.Failed: "failure", forge.Errored: "error"}
)

// Report runs a workflow with one job.
func (s *Site) Report(commit repo.CommitID, branch, name string, state forge.RunState) {
	s.mu.Lock()
	open := where(s.workflows, func(run *gh.WorkflowRun) bool {
		return *run.HeadSHA == string(commit) && *run.HeadBranch == branch && *run.Name == name && *run.Status != completed
	})
	s.mu.Unlock()
	if len(open) == 0 {
		open = append(open, s.StartWorkflow(commit, branch, name).run)
	}
	Workflow{s, open[0]}.Job(name, checkWords[state])
}

func (s *Site) PostStatus(login string, commit repo.CommitID, name string, state forge.RunState) {
	defer s.lock()()
	s.setStatus(login, string(commit), &gh.RepoStatus{Context: &name, State: new(statusWords[state])})
}

func (s *Site) Status(commit repo.CommitID) (shown forge.Status, found bool) {
	defer s.lock()()
	for _, status := range s.statuses[string(commit)] {
		for state, word := range statusWords {
			if status.GetContext() == forge.StatusName && status.GetState() == word {
				shown, found = forge.Status{State: state, Description: status.GetDescription(), URL: status.GetTargetURL()}, true
			}
		}
	}
	return shown, found
}

func (s *Site) Team(members ...string) string {
	defer s.lock()()
	name := fmt.Sprintf("%s/team-%d", organization, *s.newID())
	s.teams[name] = members
	return name
}
