package forge_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

func (s *story) awaitRun(pull forge.PullRequest) client.Candidate {
	s.t.Helper()
	var found client.Candidate
	s.await("the queue sees CI running", func() bool {
		for _, found = range s.candidates(client.CandidateStateValidating) {
			if found.Steps[0].Change == forge.Name(pull.Number) && found.Evidence[0].Status == client.CheckStatusRunning {
				return true
			}
		}
		return false
	})
	return found
}

func TestARunThatCannotBeCancelledKeepsItsSlot(t *testing.T) {
	gate := newGate(t)
	s := newStory(t, onGitea)
	must(0, s.createAt(gate.before(s.Options().URL), ""))(t)
	must(s.api.FixForge(t.Context(), client.FixForgeInput{Queue: app}))(t)
	s.verdict = running
	withdrawn, next := s.Propose("withdrawn"), s.Propose("next")
	s.enqueue("1", "2")
	stale := s.awaitRun(withdrawn)
	s.PostStatus(author, repo.CommitID(stale.Commit), "build", forge.Passed)
	s.Comment(author, withdrawn.Number, "/queue cancel")
	s.awaitComment(withdrawn, "Removed by gitea:author")
	s.equal("the slots in use", s.queue().SlotsInUse, 1)
	s.equal("the candidates", len(s.candidates()), 1)

	s.Report(repo.CommitID(stale.Commit), stale.Branch, "build", forge.Passed)
	current := s.awaitRun(next)

	// Rate limit: the item keeps its place and its candidate.
	mend := gate.fail("", http.StatusTooManyRequests)
	s.verdict = passing
	s.await("the queue is throttled", func() bool { return strings.Contains(strings.Join(s.queue().Notices, " "), "rate limit") })
	mend()
	s.equal("the tested commit", *s.awaitLanding(next, forge.Merged).TestedCommit, current.Commit)
	s.equal("the candidates", len(s.candidates()), 2)
	s.equal("the state of the one that only its author said had passed", s.Read(withdrawn.Number).State, forge.Open)
}

func TestHooksStartAndCancelRuns(t *testing.T) {
	var mu sync.Mutex
	var calls []string
	ci := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		calls = append(calls, strings.TrimSpace(fmt.Sprint(r.Header.Get("Authorization"), " ", r.Method, " ", r.URL.Path, " ", string(body))))
	}))
	t.Cleanup(ci.Close)
	s := newStory(t, onGitea)
	awaitCall := func(call string) {
		t.Helper()
		s.await("CI gets "+call, func() bool {
			mu.Lock()
			defer mu.Unlock()
			return slices.Contains(calls, "Bearer ci-secret "+call)
		})
	}
	s.setSecret("ci", "ci-secret")
	s.setUp(fmt.Sprintf(`    start_hook: {url: "%[1]s/builds", body: '{"branch": "{branch}"}', secret: ci}
    cancel_hook: {url: "%[1]s/commits/{commit}/cancel", method: put, secret: ci}`, ci.URL))

	// The first run breaks down, so the rerun needs a new start, and the old result must not answer for it.
	s.verdict = func(c client.Candidate) forge.RunState {
		return map[bool]forge.RunState{true: forge.Errored, false: forge.Running}[len(c.RerunBranches) == 0]
	}
	pull := s.Propose("hooked")
	s.enqueue(pull.URL)
	s.await("the rerun is running", func() bool { return len(s.runs) == 2 })
	candidate := s.awaitRun(pull)
	s.equal("the reruns", len(candidate.RerunBranches), 1)

	s.Close(author, pull.Number)
	awaitCall("PUT /commits/" + candidate.Commit + "/cancel")
	s.await("the slot is free", func() bool { return s.queue().SlotsInUse == 0 })

	s.verdict = nil
	s.enqueue(s.Propose("started").URL)
	s.await("it is being tested", func() bool { return len(s.candidates(client.CandidateStateValidating)) == 1 })
	awaitCall(fmt.Sprintf(`POST /builds {"branch": "%s"}`, s.candidates(client.CandidateStateValidating)[0].Branch))
}

func TestAStaleRunIsCancelledThroughTheForge(t *testing.T) {
	s := newStory(t, onGitLab)
	s.setUp("pull_requests: {auto_enqueue: true}")
	s.verdict = running
	pull := s.Propose("revised")
	stale := s.awaitRun(pull)
	s.verdict = nil
	pull = s.Revise(pull)
	s.await("the run is cancelled", func() bool {
		runs := must(s.Forge.Runs(t.Context(), repo.CommitID(stale.Commit)))(t)
		return slices.ContainsFunc(runs, func(run forge.Run) bool { return run.Name == "build" && run.State == forge.Cancelled })
	})
	s.verdict = passing
	s.equal("the revision that landed unasked", s.awaitLanding(pull, forge.Merged).Revision, pull.Head)
}
