// Package forge_test has stories of pull requests, on a real Gitea and on the stand-ins for the other forges.
package forge_test

import (
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/binarytest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/servertest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitea/giteatest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
	"github.com/interlock-mq/interlock/scm/gitlab/gitlabtest"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
)

const (
	app   = "app"
	label = "merge-queue"
	trunk = forgetest.Target

	owner    = forgetest.Owner
	author   = forgetest.Author
	reviewer = forgetest.Reviewer
	visitor  = forgetest.Visitor
)

func TestMain(m *testing.M) {
	// Stories mostly wait.
	_ = flag.Set("test.parallel", "4")
	defer binarytest.Finish()
	defer giteatest.Stop()
	pgtest.Main(m)
}

// story is a repository on a forge, a server, and a CI that tests each candidate's branch once.
type story struct {
	*forgetest.Scene
	t      *testing.T
	config server.Config
	url    string
	token  string
	api    *client.Client
	stop   func()

	// verdict is how CI ends a run for a branch. While it says Running, CI asks again.
	verdict func(client.Candidate) forge.RunState
	runs    map[string]forge.RunState
}

func onGitea(t *testing.T) forgetest.Stage  { return giteatest.NewStage(t) }
func onGitHub(t *testing.T) forgetest.Stage { return githubtest.New(t, githubtest.Config{}) }
func onGitLab(t *testing.T) forgetest.Stage { return gitlabtest.NewStage(t, gitlabtest.Edition{}) }

func passing(client.Candidate) forge.RunState { return forge.Passed }
func running(client.Candidate) forge.RunState { return forge.Running }

// newStory gives the server no public address, so every webhook is lost unless the story sees to it.
func newStory(t *testing.T, stage func(*testing.T) forgetest.Stage, adjust ...func(*server.Config)) *story {
	t.Parallel()
	s := &story{Scene: forgetest.NewScene(t, stage(t)), t: t, verdict: passing, runs: map[string]forge.RunState{}, config: server.Config{
		DataDir: t.TempDir(), Listen: "127.0.0.1:0", DatabaseURL: pgtest.URL(t), PollInterval: 250 * time.Millisecond,
		Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}}
	for _, adjust := range adjust {
		adjust(&s.config)
	}
	s.start()
	t.Cleanup(func() { s.stop() })
	s.setSecret("forge", s.Options().Secret)
	return s
}

func (s *story) start() {
	s.url, s.stop = servertest.Start(s.t, s.config)
	s.token = must(datadir.Dir(s.config.DataDir).ReadAdminToken())(s.t)
	s.api = must(client.New(s.url, s.token))(s.t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (s *story) equal(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *story) contains(what, text, part string) {
	s.t.Helper()
	if !strings.Contains(text, part) {
		s.t.Errorf("%s: got %q, which lacks %q", what, text, part)
	}
}

func (s *story) setSecret(name, value string) {
	must(s.api.SetSecret(s.t.Context(), client.SetSecretInput{Name: name, Value: value}))(s.t)
}

// policy has one change tested at a time, by the check build, whose further keys may follow on the first lines.
func (s *story) policy(more string) client.PolicyInput {
	file := fmt.Sprintf("mode: serial\nchecks:\n  - name: build\n    producer: %q\n%s", s.Traits().Producer, more)
	return client.PolicyInput{File: &file}
}

func (s *story) createAt(url, policy string) error {
	_, err := s.api.CreateQueue(s.t.Context(), client.CreateQueueInput{Name: app, Repo: url, Credential: new("forge"), Policy: s.policy(policy)})
	return err
}

// setUp creates the queue from the repository's address alone, and lets the doctor fix the forge.
func (s *story) setUp(policy string) {
	s.t.Helper()
	must(0, s.createAt(s.Options().URL, policy))(s.t)
	must(s.api.FixForge(s.t.Context(), client.FixForgeInput{Queue: app}))(s.t)
}

func (s *story) setPolicy(policy string) {
	s.t.Helper()
	must(s.api.SetPolicy(s.t.Context(), client.SetPolicyInput{Queue: app, Policy: s.policy(policy)}))(s.t)
}

func (s *story) operate(state client.OperationalState) {
	must(s.api.SetOperationalState(s.t.Context(), client.SetOperationalStateInput{Queue: app, State: state}))(s.t)
}

func (s *story) queue() client.Queue { return must(s.api.Queue(s.t.Context(), app))(s.t) }

func (s *story) candidates(states ...client.CandidateState) []client.Candidate {
	return must(client.Collect(s.api.Candidates(s.t.Context(), app, client.CandidateFilter{States: states}), 100))(s.t)
}

func (s *story) events(name string) []client.Event {
	return must(client.Collect(s.api.PastEvents(s.t.Context(), client.EventFilter{Queue: app, On: []string{name}}), 100))(s.t)
}

// runCI starts a run for each branch that is new on the forge, and ends those that verdict has a result for.
func (s *story) runCI() {
	for _, candidate := range s.candidates(client.CandidateStateValidating) {
		commit, branches := repo.CommitID(candidate.Commit), append([]string{candidate.Branch}, candidate.RerunBranches...)
		branch := branches[len(branches)-1]
		if s.verdict == nil || s.runs[branch] == "" && s.Clone.Git("ls-remote", s.GitURL(owner), repo.BranchRef(branch)) == "" {
			continue
		}
		if s.runs[branch] == "" {
			s.runs[branch] = forge.Running
			s.Report(commit, branch, "build", forge.Running)
		}
		if verdict := s.verdict(candidate); s.runs[branch] == forge.Running && verdict != forge.Running {
			s.runs[branch] = verdict
			s.Report(commit, branch, "build", verdict)
		}
	}
}

// await lets CI work until something holds.
func (s *story) await(what string, holds func() bool) {
	s.t.Helper()
	forgetest.Eventually(s.t, what, func() bool {
		s.runCI()
		return holds()
	})
}

// awaitItem waits until a pull request's newest item is in a state, with a detail that has the given words.
func (s *story) awaitItem(pull forge.PullRequest, state client.ItemState, detail string) (item client.Item) {
	s.t.Helper()
	s.await(fmt.Sprintf("#%d is %s: %s", pull.Number, state, detail), func() bool {
		item, _ = s.api.Item(s.t.Context(), app, forge.Name(pull.Number))
		return item.State == state && (detail == "" || item.Detail != nil && strings.Contains(*item.Detail, detail))
	})
	return item
}

func (s *story) ownComments(pull forge.PullRequest) []forge.Comment {
	heard := must(s.Forge.Conversation(s.t.Context(), pull))(s.t)
	return slices.DeleteFunc(heard.Comments, func(c forge.Comment) bool { return !strings.HasPrefix(c.Body, "<!-- interlock:") })
}

// awaitComment waits until the queue's one comment has some words.
func (s *story) awaitComment(pull forge.PullRequest, words string) {
	s.t.Helper()
	s.await(fmt.Sprintf("the comment on #%d says %q", pull.Number, words), func() bool {
		comments := s.ownComments(pull)
		if len(comments) > 1 {
			s.t.Fatalf("the queue has written %d comments: %+v", len(comments), comments)
		}
		return len(comments) == 1 && strings.Contains(comments[0].Body, words)
	})
}

// awaitLanding waits until the forge has been told, and checks what it shows.
func (s *story) awaitLanding(pull forge.PullRequest, shown forge.State) client.Item {
	s.t.Helper()
	item := s.awaitItem(pull, client.ItemStateCompleted, "")
	s.await("the forge has been told", func() bool {
		return slices.ContainsFunc(s.events("pull_request.concluded"), func(e client.Event) bool { return strings.Contains(string(e.Payload), item.ID) })
	})
	pull = s.Read(pull.Number)
	s.equal(fmt.Sprintf("the state of #%d", pull.Number), pull.State, shown)
	s.awaitComment(pull, "**Landed.** It is on trunk as "+*item.LandedCommit)
	status, _ := s.Status(pull.Head)
	s.equal("the status", status.State, forge.Passed)
	return item
}

func (s *story) enqueue(changes ...string) []client.Admission {
	s.t.Helper()
	return must(s.api.Enqueue(s.t.Context(), client.EnqueueInput{Queue: app, Changes: changes}))(s.t).Admissions
}
