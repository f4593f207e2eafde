// Package gitlabtest is a stand-in for GitLab: one project on real git repositories, behind the part of the REST API
// that the adapter uses. It follows GitLab's documentation and source, and has never been compared with a real one.
// What GitLab does in the background, it does at once.
package gitlabtest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
	"github.com/interlock-mq/interlock/scm/gitlab"
)

// Bot is the user behind the queue's token.
const Bot = "project_1_bot"

const (
	projectPath = "acme/platform/app"
	projectID   = 1
	forkID      = 2
	tokenPrefix = "token-of-"
)

// Edition says which GitLab to stand in for. The zero value is a recent Premium at the root of its host.
type Edition struct {
	// Free has no approval rules, and protects branches by role only.
	Free bool
	// Old neither dates approvals nor signs webhooks.
	Old bool
	// Root is the path under which it is installed, such as /gitlab.
	Root string
}

// Stage is a project in a subgroup.
type Stage struct {
	t       testing.TB
	edition Edition
	server  *httptest.Server
	routes  *http.ServeMux
	host    *githost.Host
	origin  *githost.Repository
	calls   conc.WaitGroup

	mu     sync.Mutex
	lastID int64
	// skew is how far the clock is ahead, and last the time that it last gave.
	skew            time.Duration
	last            time.Time
	requests, posts githost.Allowance
	users           []*user
	scopes          []string
	groups          map[string][]*user
	forks           map[string]*githost.Repository
	settings        Settings
	rules           []*branchRule
	approvalRules   []approvalRule
	mergeRequests   []*mergeRequest
	pipelines       []*pipeline
	hooks           []*hook
}

var _ forgetest.Stage = (*Stage)(nil)

// NewStage starts a server that ends with the test. It has GitLab.com's rate limits.
func NewStage(t testing.TB, edition Edition) *Stage {
	t.Helper()
	s := &Stage{
		t: t, edition: edition, routes: http.NewServeMux(), scopes: []string{"api", "write_repository"},
		requests: githost.Allowance{Limit: 2000, Window: time.Minute}, posts: githost.Allowance{Limit: 60, Window: time.Minute},
		groups: map[string][]*user{}, forks: map[string]*githost.Repository{},
		settings: Settings{MergeMethod: "merge", SquashOption: "default_off"},
	}
	for login, level := range map[string]int{
		forgetest.Owner: owner, Bot: maintainer, forgetest.Author: developer, forgetest.Reviewer: developer, forgetest.Colleague: developer, forgetest.Visitor: reporter,
	} {
		s.AddUser(login, level)
	}
	s.host = githost.New(t, githost.Rules{SignIn: s.signIn, Refuse: s.refuse, Pushed: s.pushed})
	s.origin = s.host.Create(strings.TrimPrefix(edition.Root+"/"+projectPath, "/"), forgetest.Target)
	s.routePeople()
	s.routeMergeRequests()
	s.routeDiscussions()
	s.routeApprovals()
	s.routePipelines()
	s.routeStatuses()
	s.routeProtection()
	s.routeHooks()
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		s.server.Close()
		s.calls.Wait()
	})
	return s
}

// lock is for `defer s.lock()()`.
func (s *Stage) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Stage) nextID() int64 {
	s.lastID++
	return s.lastID
}

// now has GitLab's precision, and never gives one time twice.
func (s *Stage) now() time.Time {
	s.last = s.last.Add(time.Millisecond)
	if now := time.Now().Add(s.skew).UTC().Truncate(time.Millisecond); now.After(s.last) {
		s.last = now
	}
	return s.last
}

func (s *Stage) webURL() string { return s.server.URL + "/" + s.origin.Name }

// Traits depend on the edition.
func (s *Stage) Traits() forgetest.Traits {
	traits := forgetest.Traits{
		Kind: forge.GitLab, Producer: gitlab.Producer, NamesBranches: true, SteersRuns: true, Summary: gitlab.PipelineRun, PushesByRole: s.edition.Free,
		Rules: forge.Protection{ResolvedThreads: true, LinearHistory: true, Checks: []forge.RequiredCheck{{Name: gitlab.PipelineRun}}},
	}
	if !s.edition.Free {
		traits.Rules.Approvals, traits.Rules.SignedCommits = 2, true
	}
	return traits
}

// Options hold a project access token with the role Maintainer.
func (s *Stage) Options() scm.Options {
	return scm.Options{URL: s.webURL(), Secret: tokenPrefix + Bot, HTTP: s.server.Client()}
}

// Connect makes the adapter.
func (s *Stage) Connect(options scm.Options) scm.Forge {
	s.t.Helper()
	adapter, err := gitlab.New(options)
	if err != nil {
		s.t.Fatal(err)
	}
	return adapter
}

// GitURL holds the user's token.
func (s *Stage) GitURL(user string) string { return s.gitURL(user, s.origin) }

// Fork makes the fork in the user's own namespace.
func (s *Stage) Fork(user string) string {
	defer s.lock()()
	if s.forks[user] == nil {
		s.forks[user] = s.host.Fork(strings.TrimPrefix(s.edition.Root+"/"+user+"/app", "/"), s.origin)
	}
	return s.gitURL(user, s.forks[user])
}

func (s *Stage) gitURL(user string, repository *githost.Repository) string {
	return (&url.URL{Scheme: "http", User: url.UserPassword(user, tokenPrefix+user), Host: s.server.Listener.Addr().String(), Path: repository.Name + ".git"}).String()
}

func (s *Stage) signIn(_, password string) string {
	defer s.lock()()
	return cmp.Or(s.holderOf(password), &user{}).Username
}
