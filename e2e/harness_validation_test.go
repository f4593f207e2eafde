package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

const postMergeQuery = `query($name: String!) { queue(name: $name) {
  lastGreen { commit }
  validations(first: 40) { nodes { attempt commit purpose state detail base branch evidence { check status detail producer deliveries } } }
  breakages(first: 10) { nodes { state good bad runs fixedBy culprit { id change } } }
} }`

// postMerge is post-merge validation as the API shows it. Its lists are newest first.
type postMerge struct {
	LastGreen   struct{ Commit repo.CommitID }
	Validations page[validation]
	Breakages   page[breakage]
}

type validation struct {
	Attempt                        int
	Commit, Base                   repo.CommitID
	Purpose, State, Detail, Branch string
	Evidence                       []evidence
}

type breakage struct {
	State              string
	Good, Bad, FixedBy repo.CommitID
	Runs               int
	Culprit            item
}

// outcome is a run in brief.
type outcome struct {
	Commit repo.CommitID
	State  string
}

// validated is a queue whose post-merge check "slow" fails while the target has bad.txt.
type validated struct {
	*queue
	// gate holds the first run on a commit that has hold.txt.
	gate gate
	// record is the file in which the check lists each commit that it began on, and its base.
	record string
}

// newValidated makes the queue, which is not enabled yet. Settings are lines of the policy's post_merge.
func (s *server) newValidated(settings ...string) validated {
	s.t.Helper()
	v := validated{gate: newGate(s.t), record: filepath.Join(s.dir, unique("validated"))}
	command := fmt.Sprintf(`echo "$INTERLOCK_COMMIT on $INTERLOCK_BASE" >> '%s'; if test -e hold.txt; then %s; fi; test ! -e bad.txt`, v.record, v.gate.hold(":"))
	policy := fmt.Sprintf("post_merge:\n  checks: [{name: slow, command: %q}]\n  %s\n", command, strings.Join(settings, "\n  "))
	file := v.record + ".yaml"
	writeFile(s.t, file, serially(policy))
	v.queue = s.newQueue("--policy", file)
	return v
}

// enableGreen enables the queue for the first time, and returns its head once that is green.
func (q *queue) enableGreen() repo.CommitID {
	q.t.Helper()
	q.enable(2)
	return q.awaitRun(q.remote.Head(), "GREEN").Commit
}

// pushHeld returns a new head once its check is running, and held at the gate.
func (v validated) pushHeld() repo.CommitID {
	v.t.Helper()
	held := v.push("hold")
	v.gate.awaitArrival()
	return held
}

// wantBegun requires the check's own record: pairs of a commit and the base that it was told.
func (v validated) wantBegun(runs ...[2]repo.CommitID) {
	v.t.Helper()
	var want strings.Builder
	for _, run := range runs {
		fmt.Fprintf(&want, "%s on %s\n", run[0], run[1])
	}
	equal(v.t, "the check's record", readFile(v.t, v.record), want.String())
}

func (q *queue) postMerge() postMerge {
	q.t.Helper()
	var data struct{ Queue postMerge }
	q.server.query(postMergeQuery, variables{"name": q.name}, &data)
	return data.Queue
}

func (q *queue) awaitPostMerge(what string, holds func(postMerge) bool) (seen postMerge) {
	q.t.Helper()
	if !eventually(func() bool { seen = q.postMerge(); return holds(seen) }) {
		q.t.Fatalf("waited %s for %s, and saw %+v", patience, what, seen)
	}
	return seen
}

// latest is a commit's latest run, or the zero validation.
func (p postMerge) latest(commit repo.CommitID) validation {
	if i := slices.IndexFunc(p.Validations.Nodes, func(v validation) bool { return v.Commit == commit }); i >= 0 {
		return p.Validations.Nodes[i]
	}
	return validation{}
}

func (q *queue) awaitRun(commit repo.CommitID, state string) validation {
	q.t.Helper()
	return q.awaitPostMerge(commit.Short()+" to be "+state, func(p postMerge) bool { return p.latest(commit).State == state }).latest(commit)
}

// wantRuns requires the last green commit, and every run there has been, oldest first.
func (q *queue) wantRuns(lastGreen repo.CommitID, want ...outcome) {
	q.t.Helper()
	var got []outcome
	seen := q.postMerge()
	for _, run := range slices.Backward(seen.Validations.Nodes) {
		got = append(got, outcome{run.Commit, run.State})
	}
	equal(q.t, "the runs", got, want)
	equal(q.t, "the last green commit", seen.LastGreen.Commit, lastGreen)
}

// wantCoverage requires what is said of a commit, and the commit whose run says it, if any.
func (q *queue) wantCoverage(commit repo.CommitID, coverage string, decidedBy repo.CommitID) {
	q.t.Helper()
	got := decode[queueStatus](q.command("enablement status", "--commit", string(commit))).Validation
	equal(q.t, "the coverage of "+commit.Short(), outcome{got.DecidedBy.Commit, got.Coverage}, outcome{decidedBy, coverage})
}

// awaitHead returns once the queue has recorded a head.
func (q *queue) awaitHead(head repo.CommitID) {
	q.t.Helper()
	q.await("the head "+head.Short(), func(s queueState) bool { return s.Head == head })
}
