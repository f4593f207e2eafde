// Package rig runs the production queue with no log, git or clock. It does the part of the reactors and the runners,
// at once and without fault, and leaves to its caller when time passes and how each check ends.
package rig

import (
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// The actors.
const (
	developer = "developer"
	runner    = "runner"
)

// maxEffects bounds what one React may do, so that a queue which loops is an error and not a hang.
const maxEffects = 100_000

// Rig is one queue, and its remote.
type Rig struct {
	State queue.State
	Git   *Git
	// Now is for the caller to move forward.
	Now time.Time
	// Watch, unless nil, is shown each event once it has been folded.
	Watch func(event.Payload)

	// passed holds the commits that a check has passed on.
	passed map[repo.CommitID]bool
	ids    int
}

// New creates a queue with one check, under the default policy as amended by a policy file.
func New(policyFile string, now time.Time) (*Rig, error) {
	rules, err := policy.Default().Amend(policy.Amendment{File: &policyFile, Checks: []policy.Check{{Name: "test", Command: "make test"}}}, developer)
	if err != nil {
		return nil, err
	}
	r := &Rig{Git: NewGit(), Now: now, passed: map[repo.CommitID]bool{}}
	return r, r.Do(developer, queue.Create{Definition: queue.Created{
		ID: r.newID(), Name: "sim", Repository: "git.example.com/sim", Head: r.Git.Head, Policy: rules, PolicyDigest: rules.Digest(),
		Remote: repo.Remote{Tenant: "sim", URL: "https://git.example.com/sim.git", Target: "main"},
	}})
}

func (r *Rig) newID() string {
	r.ids++
	return fmt.Sprintf("%08x-0000-4000-8000-000000000000", r.ids)
}

// Do decides a command, and folds its events.
func (r *Rig) Do(actor string, command queue.Command) error {
	stamp := event.Stamp{Actor: actor, At: r.Now}
	payloads, err := queue.Decide(r.State, stamp, command)
	if err != nil {
		return fmt.Errorf("the queue refused %T: %w", command, err)
	}
	for _, payload := range payloads {
		r.State = queue.Fold(r.State, event.Event{Stamp: stamp, Payload: payload})
		if r.Watch != nil {
			r.Watch(payload)
		}
	}
	return nil
}

// Enqueue queues a new revision of a branch.
func (r *Rig) Enqueue(branch string) error {
	revision := r.Git.NewCommit()
	change := repo.Change{Name: branch, Ref: repo.BranchRef(branch), Revision: revision, Commits: []repo.CommitID{revision}, Title: branch}
	return r.Do(developer, queue.Enqueue{Changes: []queue.Applicant{{NewID: queue.ItemID(r.newID()), Change: change}}})
}

// Finish ends a job that React has started.
func (r *Rig) Finish(job work.Job, verdict work.Verdict) error {
	if verdict == work.Passed {
		r.passed[job.Commit] = true
	}
	return r.Do(runner, queue.FinishCheck{Lease: job.Lease, Result: work.Result{Verdict: verdict}})
}

// NextDeadline is when React will have work although nothing else has happened.
func (r *Rig) NextDeadline() (time.Time, bool) { return r.State.NextDeadline(r.Now, time.Time{}) }

// React does all that is due, and returns the jobs that it has started.
func (r *Rig) React() (started []work.Job, err error) {
	for range maxEffects {
		if acted, err := r.act(); err != nil {
			return nil, err
		} else if !acted {
			return r.claim()
		}
	}
	return nil, fmt.Errorf("the queue is not at rest after %d effects at one instant", maxEffects)
}

func (r *Rig) act() (acted bool, err error) {
	if deadline, timed := r.NextDeadline(); timed && !r.Now.Before(deadline) {
		return true, r.Do(access.SystemActor, queue.Expire{})
	}
	if candidate, due := r.State.NextPublication(); due {
		return true, r.Do(access.SystemActor, queue.RecordPublication{
			Candidate: candidate.ID, Publication: candidate.Publication(), Published: repo.Published{Permitted: true},
		})
	}
	if candidate, _, due := r.State.NextLanding(); due {
		return true, r.land(candidate)
	}
	if plan, due := r.State.NextBuild(); due {
		report, err := r.State.Follow(plan, r.Git.Build)
		if err != nil {
			return false, err
		}
		return true, r.Do(access.SystemActor, report)
	}
	if expired := r.State.ExpiredLeftovers(r.Now); len(expired) > 0 {
		return true, r.Do(access.SystemActor, queue.RecordRemoval{Leftovers: expired})
	}
	return false, nil
}

func (r *Rig) claim() (started []work.Job, err error) {
	for {
		if _, _, waiting := r.State.NextClaim(); !waiting {
			return started, nil
		}
		lease := r.newID()
		if err := r.Do(runner, queue.ClaimCheck{Lease: lease}); err != nil {
			return nil, err
		}
		if job, held := r.State.Job(lease); held {
			started = append(started, job)
		}
	}
}

// land holds the queue to its promise: the target only moves forward, to a commit that has passed.
func (r *Rig) land(candidate *queue.Candidate) error {
	seen := queue.Observation{Known: r.State.Head, Head: r.Git.Head}
	for _, step := range candidate.Remaining() {
		seen.Sightings = append(seen.Sightings, queue.Sighting{Item: step.Item, Requeues: r.State.Item(step.Item).Requeues, Revision: step.Revision})
	}
	err := r.Do(access.SystemActor, queue.Submit{ID: r.newID(), Candidate: candidate.ID, Attempt: candidate.Attempt, PolicyVersion: r.State.PolicyVersion, Observation: seen})
	open := r.State.Submission
	if err != nil || open == nil {
		return err
	}
	changes, descends := r.Git.Above(open.Commit)
	if !descends || !r.passed[open.Commit] {
		return fmt.Errorf("the queue pushed %s, which has not passed on the target's head", open.Commit.Short())
	}
	r.Git.Head, r.Git.Landed = open.Commit, append(r.Git.Landed, changes...)
	if err := r.Do(access.SystemActor, queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushAccepted}}); err != nil {
		return err
	}
	return r.Do(access.SystemActor, queue.Resolve{Submission: open.ID, Inspection: repo.Inspection{Head: open.Commit, Landed: true, Tree: open.Tree}})
}
