package queuetest

import (
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/reservation"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/eventstore"
)

// A queue's checks: one that runners run, and one that outside CI reports.
const (
	runnerCheck   = "unit"
	externalCheck = "integration"
)

var ordinaryChecks = []policy.Check{{Name: runnerCheck, Command: "make test"}, {Name: externalCheck, External: true, Producer: CI}}

// serialPolicy keeps a history to one candidate at a time, and one run of each check.
const serialPolicy = "mode: serial\nslots: 1\nretries: {infrastructure: 0, provider: 0}"

// Queue writes one queue's stream.
type Queue struct {
	*History
	Key queue.Key
	// State includes a decision by the time that its append is stored.
	State   queue.State
	changes int
}

// Queue reserves a target and creates a queue for it.
func (h *History) Queue(tenant, name string) *Queue {
	return h.create(tenant, name, serialPolicy, ordinaryChecks, "")
}

// QueueOn is Queue for a repository that exists, so that a server can take the history up.
func (h *History) QueueOn(name string, remote repo.Remote, found repo.Probe) *Queue {
	definition := queue.Created{ID: h.newID().String(), Name: name, Repository: found.Identity, Head: found.Head, Remote: remote}
	return h.define(definition, serialPolicy, ordinaryChecks)
}

func (h *History) create(tenant, name, file string, checks []policy.Check, kind forge.Kind) *Queue {
	repository := "git.example.com/" + tenant + "/" + name
	return h.define(queue.Created{
		ID: h.newID().String(), Name: name, Repository: repository, Head: h.NewCommit(),
		Remote: repo.Remote{Tenant: tenant, URL: "https://" + repository + ".git", Target: "main", Credential: "deploy", Forge: string(kind)},
	}, file, checks)
}

func (h *History) define(definition queue.Created, file string, checks []policy.Check) *Queue {
	rules, err := policy.Default().Amend(policy.Amendment{File: &file, Checks: checks}, Operator)
	Must(h.t, err)
	definition.Policy, definition.PolicyDigest = rules, rules.Digest()
	tenant, name := definition.Remote.Tenant, definition.Name
	h.record(reservation.Stream, tenant, "create_queue", h.stamp(Operator), h.Drafts(reservation.TargetReserved{Queue: definition}))
	q := &Queue{History: h, Key: queue.Key{Tenant: tenant, Name: name}}
	q.Decide(Operator, "create_queue", queue.Create{Definition: definition})
	return q
}

// Decide carries out a command, which must lead to events.
func (q *Queue) Decide(actor, cause string, command queue.Command) {
	stamp := q.stamp(actor)
	payloads, err := queue.Decide(q.State, stamp, command)
	if err != nil || len(payloads) == 0 {
		q.t.Helper()
		q.t.Fatalf("queuetest: %T led to no event after %d others: %v", command, q.Events, err)
	}
	for _, payload := range payloads {
		q.State = queue.Fold(q.State, event.Event{Stamp: stamp, Payload: payload})
	}
	q.record(q.Key.Stream(), q.Key.Tenant, cause, stamp, q.Drafts(payloads...))
}

// Forge stores an append that no decision made.
func (q *Queue) Forge(drafts ...eventstore.Draft) {
	q.record(q.Key.Stream(), q.Key.Tenant, "forge", q.stamp(Operator), drafts)
}

func (q *Queue) react(cause string, command queue.Command) {
	q.Decide(access.SystemActor, cause, command)
}

// NewCommit makes up a commit.
func (h *History) NewCommit() repo.CommitID { return repo.CommitID(h.newHash(20)) }

// Change makes up a new revision of a branch, of one to three commits.
func (h *History) Change(branch string) repo.Change {
	commits := make([]repo.CommitID, 1+h.random.IntN(3))
	for i := range commits {
		commits[i] = h.NewCommit()
	}
	return repo.Change{
		Name: branch, Ref: repo.BranchRef(branch), Revision: commits[0], Commits: commits,
		Title: "Make the change that " + branch + " is for", Author: repo.Person{Name: "Developer", Email: "developer@example.com"},
	}
}

// Enqueue queues a change, to land after others.
func (q *Queue) Enqueue(change repo.Change, after ...repo.Change) *queue.Item {
	q.Decide(Developer, "enqueue", queue.Enqueue{Changes: []queue.Applicant{{NewID: queue.ItemID(q.newID().String()), Change: change}}, After: after})
	id, _ := q.State.ByChange.Get(change.Name)
	return q.State.Item(id)
}

// Add queues a new revision of a branch.
func (q *Queue) Add(branch string) *queue.Item { return q.Enqueue(q.Change(branch)) }

// Candidate is the one under test.
func (q *Queue) Candidate() *queue.Candidate { return q.State.Candidates[0] }

func (q *Queue) recordBuild(build repo.Build) queue.ItemID {
	plan, _ := q.State.NextBuild()
	q.react("build_candidate", queue.RecordBuild{Plan: plan, Build: build, IncidentID: q.newID().String()})
	return plan.Items[0]
}

// Conflict finds that the next item does not apply, and returns it.
func (q *Queue) Conflict() *queue.Item {
	return q.State.Item(q.recordBuild(repo.Build{Obstacle: &repo.Obstacle{Kind: repo.Conflict, Paths: []string{"go.mod", "server/routes.go"}}}))
}

// Build builds and publishes the next item's candidate.
func (q *Queue) Build() queue.ItemID {
	step := repo.Step{Commit: q.NewCommit(), Tree: repo.TreeID(q.newHash(20))}
	id := q.recordBuild(repo.Build{Steps: []repo.Step{step}, Paths: []string{"server/routes.go", "server/routes_test.go"}})
	q.publish()
	return id
}

func (q *Queue) publish() { q.publishCandidate(q.Candidate()) }

func (q *Queue) publishCandidate(candidate *queue.Candidate) {
	q.react("publish_candidate", queue.RecordPublication{Candidate: candidate.ID, Publication: candidate.Publication(), Published: repo.Published{Permitted: true}})
}

func (q *Queue) claim() (lease string) {
	lease = q.newID().String()
	q.Decide(Runner, "claim_check", queue.ClaimCheck{Lease: lease})
	return lease
}

func (q *Queue) report(status queue.CheckStatus) {
	candidate := q.Candidate()
	q.Decide(CI, "report_check", queue.Report{
		Commit: string(candidate.Commit), Branch: candidate.Branch, Check: externalCheck, Status: status,
		Job: "linux", URL: "https://ci.example.com/runs/" + candidate.ID.Short(),
	})
}

// Test runs both checks of the candidate. The runner's has the verdict.
func (q *Queue) Test(verdict work.Verdict) {
	lease := q.claim()
	q.report(queue.CheckRunning)
	q.report(queue.CheckPassed)
	result := work.Result{Verdict: verdict}
	if verdict != work.Passed {
		result.Detail = "exit status 2"
	}
	q.Decide(Runner, "finish_check", queue.FinishCheck{Lease: lease, Result: result})
}

// Submit records the intent to land the candidate.
func (q *Queue) Submit() *queue.Submission { return q.submit(q.Candidate()) }

func (q *Queue) submit(candidate *queue.Candidate) *queue.Submission {
	seen := queue.Observation{Known: q.State.Head, Head: q.State.Head}
	for _, step := range candidate.Remaining() {
		seen.Sightings = append(seen.Sightings, queue.Sighting{Item: step.Item, Requeues: q.State.Item(step.Item).Requeues, Revision: step.Revision})
	}
	q.react("land_candidate", queue.Submit{ID: q.newID().String(), Candidate: candidate.ID, Attempt: candidate.Attempt, PolicyVersion: q.State.PolicyVersion, Observation: seen})
	return q.State.Submission
}

// Push has the open submission accepted and verified.
func (q *Queue) Push() {
	open := q.State.Submission
	q.react("land_candidate", queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushAccepted}})
	q.react("land_candidate", queue.Resolve{Submission: open.ID, Inspection: repo.Inspection{Head: open.Commit, Landed: true, Tree: open.Tree}})
}

// Land takes the next item all the way to the target.
func (q *Queue) Land() {
	q.Build()
	q.Test(work.Passed)
	q.Submit()
	q.Push()
}

// Fail has the next item fail its checks, and returns it.
func (q *Queue) Fail() *queue.Item {
	id := q.Build()
	q.Test(work.Failed)
	// A second failure in a row has the target tested first.
	if q.State.Alarm != nil {
		q.BuildPlanned()
		q.Decide(Runner, "finish_check", queue.FinishCheck{Lease: q.claim(), Result: work.Result{Verdict: work.Passed}})
	}
	return q.State.Item(id)
}

// Bypass moves the target by another hand.
func (q *Queue) Bypass() {
	q.react("observe_remote", queue.Observe{Observation: queue.Observation{Known: q.State.Head, Head: q.NewCommit()}})
}

// Operate changes the operational state.
func (q *Queue) Operate(state queue.OperationalState, reason string) {
	caller := access.Caller{Tenant: q.Key.Tenant, Actor: Operator, Role: access.Admin}
	q.Decide(Operator, "set_operational_state", queue.Operate{State: state, Reason: reason, Caller: caller})
}
