package e2e

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// needsCheck stands in for a compiler: each line of a file *.needs names a file that must exist.
const needsCheck = `for file in $(cat ./*.needs 2>/dev/null); do test -e "$file" || { echo "$file is missing"; exit 1; }; done`

// brokenFiles fail needsCheck.
var brokenFiles = gittest.Files{"broken.needs": "nothing.txt\n"}

// externalPolicy leaves it to the story, as the admin, to report the check "ci".
const externalPolicy = "checks: [{name: ci, external: true}]\n"

// serially fills in a policy so that there is one candidate at a time and one run of each check, unless it says otherwise.
func serially(policy string) string {
	for _, setting := range []string{"mode: serial", "retries: {infrastructure: 0, provider: 0}"} {
		if key, _, _ := strings.Cut(setting, " "); strings.Contains(policy, key) {
			continue
		}
		if rest, isInline := strings.CutPrefix(policy, "{"); isInline {
			policy = "{" + setting + ", " + rest
		} else {
			policy = setting + "\n" + policy
		}
	}
	return policy
}

// queue is a queue and its repository.
type queue struct {
	t      *testing.T
	server *server
	name   string
	remote *gittest.Remote
	// passes, unless empty, is the file in which the queue's check lists the commits that passed it.
	passes string
}

func unique(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

// newQueue makes a repository and a queue whose check "needs" is needsCheck. The flags are those of queue create.
func (s *server) newQueue(flags ...string) *queue {
	s.t.Helper()
	return s.newQueueOn(gittest.NewRemote(s.t), needsCheck, flags...)
}

// newQueueOn makes a queue whose check "needs" runs a command, and keeps its own record of what passed.
func (s *server) newQueueOn(remote *gittest.Remote, command string, flags ...string) *queue {
	s.t.Helper()
	passes := filepath.Join(s.dir, unique("passes"))
	check := fmt.Sprintf(`needs=(%s) && echo "$INTERLOCK_COMMIT" >> '%s'`, command, passes)
	q := s.createQueue(remote, "", append([]string{"--check", check}, flags...))
	q.passes = passes
	return q
}

// newQueueWithPolicy makes a repository and a queue with no checks but the policy's.
func (s *server) newQueueWithPolicy(policy string, flags ...string) *queue {
	s.t.Helper()
	return s.createQueue(gittest.NewRemote(s.t), policy, flags)
}

func (s *server) createQueue(remote *gittest.Remote, policy string, flags []string) *queue {
	s.t.Helper()
	q := &queue{t: s.t, server: s, name: unique("app"), remote: remote}
	remote.Git("config", "core.logAllRefUpdates", "true")
	args := append([]string{"queue", "create", q.name, "--repo", remote.Path, "--target", remote.Target, "--policy", "-"}, flags...)
	s.run(call{args: args, stdin: serially(policy)}).exits(0)
	s.queues = append(s.queues, q)
	return q
}

// try runs a subcommand of queue, such as "add" or "policy set", on this queue, and accepts any outcome.
func (q *queue) try(subcommand string, args ...string) answer {
	q.t.Helper()
	return q.server.run(call{args: slices.Concat([]string{"queue"}, strings.Fields(subcommand), []string{q.name}, args)})
}

// do is try for a command that must succeed.
func (q *queue) do(subcommand string, args ...string) answer {
	q.t.Helper()
	return q.try(subcommand, args...).exits(0)
}

// setPolicy replaces the whole policy.
func (q *queue) setPolicy(policy string) {
	q.t.Helper()
	q.server.run(call{args: []string{"queue", "policy", "set", q.name, "--policy", "-"}, stdin: serially(policy)}).exits(0)
}

// branch starts a branch on the target that adds the file NAME.txt.
func (q *queue) branch(name string, options ...gittest.Option) repo.CommitID {
	q.t.Helper()
	return q.remote.Branch(name, q.remote.Target, gittest.Files{name + ".txt": name + "\n"}, options...)
}

// propose makes branches and queues them.
func (q *queue) propose(names ...string) {
	q.t.Helper()
	for _, name := range names {
		q.branch(name)
	}
	q.do("add", names...)
}

// settle returns the queue once nothing in it can move.
func (q *queue) settle() queueState {
	q.t.Helper()
	q.do("wait", "--timeout", patience.String())
	return q.state()
}

// tryReport speaks as outside CI, on one attempt of a candidate.
func (q *queue) tryReport(c candidate, check, result string, flags ...string) answer {
	q.t.Helper()
	return q.server.run(q.reportCall(c, check, result, flags...))
}

func (q *queue) reportCall(c candidate, check, result string, flags ...string) call {
	return call{args: append([]string{"check", "report", q.name, string(c.Commit), check, result, "--ref", c.Branch}, flags...)}
}

// report is tryReport for a report that must be taken.
func (q *queue) report(c candidate, check, result string, flags ...string) {
	q.t.Helper()
	q.tryReport(c, check, result, flags...).exits(0)
}

// pass takes each change in turn through the check of externalPolicy, and waits for it to land.
func (q *queue) pass(changes ...string) {
	q.t.Helper()
	for _, change := range changes {
		q.report(q.awaitCandidate(change), "ci", "pass")
		q.awaitItem(change, "COMPLETED")
	}
}

func (q *queue) tryState() (queueState, error) {
	var data struct{ Queue queueState }
	err := q.server.tryQuery(stateQuery, variables{"name": q.name}, &data)
	return data.Queue, err
}

func (q *queue) state() queueState {
	q.t.Helper()
	state, err := q.tryState()
	must(q.t, err)
	return state
}

// await returns the first state of which a condition holds. It outlasts a server that cannot answer.
func (q *queue) await(what string, holds func(queueState) bool) (state queueState) {
	q.t.Helper()
	await(q.t, what, func() bool {
		if !q.server.isRunning() {
			q.t.Fatalf("the server is not running, and the story waits for %s", what)
		}
		var err error
		state, err = q.tryState()
		return err == nil && holds(state)
	})
	return state
}

func (q *queue) awaitItem(change, state string) item {
	q.t.Helper()
	return q.await(change+" to be "+state, func(s queueState) bool { return s.item(change).State == state }).item(change)
}

// awaitCandidate returns a change's candidate once its branch is on the remote.
func (q *queue) awaitCandidate(change string) candidate {
	q.t.Helper()
	return q.awaitItem(change, "VALIDATING").Candidate
}

// awaitNextCandidate is awaitCandidate for an attempt after an earlier one.
func (q *queue) awaitNextCandidate(change string, earlier candidate) candidate {
	q.t.Helper()
	return q.await("another candidate of "+change, func(s queueState) bool {
		return s.item(change).State == "VALIDATING" && s.item(change).Candidate.Attempt > earlier.Attempt
	}).item(change).Candidate
}

// awaitSetAside waits for a change to reach a state, and requires its reason and what its detail mentions.
func (q *queue) awaitSetAside(change, state, reason string, parts ...string) item {
	q.t.Helper()
	found := q.awaitItem(change, state)
	equal(q.t, "the reason of "+change, found.Reason, reason)
	mentions(q.t, "the detail of "+change, found.Detail, parts...)
	return found
}

// pushedHeads is every commit that a push has moved the target to, oldest first, by the remote's own record.
func (q *queue) pushedHeads() (heads []repo.CommitID) {
	q.t.Helper()
	for line := range strings.Lines(q.remote.Git("log", "--walk-reflogs", "--format=%H %gs", repo.BranchRef(q.remote.Target), "--")) {
		if commit, cause, _ := strings.Cut(strings.TrimSpace(line), " "); cause == "push" {
			heads = slices.Insert(heads, 0, repo.CommitID(commit))
		}
	}
	return heads
}

// wantLanded waits for the changes to land, and requires that they alone did, in this order and once each: by the
// remote's record, by the queue's, and by the check's own if it keeps one.
func (q *queue) wantLanded(changes ...string) queueState {
	q.t.Helper()
	var tested, verified []repo.CommitID
	for _, change := range changes {
		tested = append(tested, q.awaitItem(change, "COMPLETED").TestedCommit)
	}
	state := q.await("an answer", func(queueState) bool { return true })
	for _, found := range slices.Backward(state.Submissions.Nodes) {
		if found.State == "VERIFIED" {
			verified = append(verified, found.Commit)
			equal(q.t, "the tree that landed", q.remote.Tree(string(found.Commit)), found.Tree)
		}
	}
	equal(q.t, "the heads that were pushed", q.pushedHeads(), tested)
	equal(q.t, "the commits of verified submissions", verified, tested)
	if q.passes != "" {
		for _, head := range tested {
			mentions(q.t, "the check's record of passes", readFile(q.t, q.passes), string(head))
		}
	}
	return state
}
