// Package githubtest is a stand-in for a GitHub Enterprise Server with one repository, written from GitHub's
// documentation. Its git repositories are real. Every REST request and answer is checked against GitHub's OpenAPI
// description, and every GraphQL query against its schema; one that departs from them fails the test.
package githubtest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	gh "github.com/google/go-github/v93/github"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

const (
	organization   = "acme"
	repositoryName = "widgets"
	// machineUser is the admin whose token the queue has, unless it is the App.
	machineUser = "machine"
	// QueueApp, Actions and OtherCI are the logins of the apps that are installed.
	QueueApp = "interlock[bot]"
	Actions  = "github-actions[bot]"
	OtherCI  = "other-ci[bot]"
)

type account struct {
	id   int64
	role string
}

// An app's id is its account's.
var accounts = map[string]account{
	forgetest.Owner: {1, "admin"}, forgetest.Author: {2, "write"}, forgetest.Reviewer: {3, "write"}, forgetest.Colleague: {4, "write"},
	forgetest.Visitor: {5, "read"}, machineUser: {6, "admin"}, organization: {7, "none"},
	QueueApp: {4242, "none"}, Actions: {15368, "none"}, OtherCI: {805, "none"},
}

// Config chooses among the ways in which a repository on GitHub can be set up.
type Config struct {
	// Token gives the queue a user's classic token, instead of an App's key.
	Token bool
	// Classic makes Protect use classic branch protection, instead of a ruleset.
	Classic bool
}

// Site is the stand-in, and a forgetest.Stage.
type Site struct {
	t      testing.TB
	config Config
	server *httptest.Server
	git    *githost.Host
	api    http.Handler
	origin *repository

	deliveries conc.WaitGroup

	mu sync.Mutex
	// ahead is how far the clock has been put forward, and lastID numbers everything but pull requests.
	ahead  time.Duration
	lastID int64

	access       Access
	repositories map[string]*repository
	teams        map[string][]string
	pulls        []*pull
	statuses     map[string][]*gh.RepoStatus
	checks       []*gh.CheckRun
	workflows    []*gh.WorkflowRun
	rulesets     []*ruleset
	classic      map[string]*gh.Protection
	hooks        []*gh.Hook
}

var _ forgetest.Stage = (*Site)(nil)

// repository is the origin or a fork.
type repository struct {
	*githost.Repository
	owner    string
	pushedAt gh.Timestamp
	// activity is newest first.
	activity []*gh.RepositoryActivity
}

// New starts a site that lasts as long as the test.
func New(t testing.TB, config Config) *Site {
	t.Helper()
	s := &Site{
		t: t, config: config, access: fullAccess(), teams: map[string][]string{}, statuses: map[string][]*gh.RepoStatus{}, classic: map[string]*gh.Protection{},
	}
	s.git = githost.New(t, githost.Rules{SignIn: s.gitSignIn, Refuse: s.refusePush, Pushed: s.pushed})
	s.origin = &repository{Repository: s.git.Create(organization+"/"+repositoryName, forgetest.Target), owner: organization, pushedAt: s.now()}
	s.repositories = map[string]*repository{s.origin.Name: s.origin}
	var err error
	if s.api, err = s.newAPI(); err != nil {
		t.Fatal(err)
	}
	s.server = httptest.NewServer(s)
	t.Cleanup(func() {
		s.server.Close()
		s.deliveries.Wait()
	})
	return s
}

// GitDir is the folder of the repository.
func (s *Site) GitDir() string { return s.origin.Path }

func (s *Site) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if !s.git.Serve(w, request) {
		s.api.ServeHTTP(w, request)
	}
}

// lock is used as: defer s.lock()().
func (s *Site) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// now is in whole seconds, as GitHub's times are.
func (s *Site) now() gh.Timestamp {
	return gh.Timestamp{Time: time.Now().Add(s.ahead).Truncate(time.Second).UTC()}
}

// apart returns a time that no other event shares, since a test acts faster than people do.
func (s *Site) apart() gh.Timestamp {
	s.ahead += time.Second
	defer func() { s.ahead += time.Second }()
	return s.now()
}

func (s *Site) newID() *int64 {
	s.lastID++
	return new(s.lastID)
}

func user(login string) *gh.User {
	return &gh.User{Login: &login, ID: new(accounts[login].id), Type: new(cmp.Or(map[string]string{
		organization: "Organization", QueueApp: "Bot", Actions: "Bot", OtherCI: "Bot",
	}[login], "User"))}
}

func app(login string) *gh.App {
	return &gh.App{ID: new(accounts[login].id), Slug: new(strings.TrimSuffix(login, "[bot]"))}
}

func (r *repository) wire() *gh.Repository {
	return &gh.Repository{ID: new(100 + accounts[r.owner].id), Name: new(repositoryName), FullName: &r.Name, Owner: user(r.owner), DefaultBranch: &r.Target, PushedAt: &r.pushedAt}
}
