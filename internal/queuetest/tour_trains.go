package queuetest

import (
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// TourTrains takes a new queue through a train, a batch, a rerun, an override, a red target and a freeze window.
// It keeps to the modes with fixed rules, whose plans do not shift.
func (q *Queue) TourTrains() {
	q.tourTrain()
	q.tourBatch()
	q.tourRerun()
	q.tourRedTarget()
	q.tourFreezeWindow()
}

// SetRules replaces the policy with one whose only check is outside CI's.
func (q *Queue) SetRules(file string) {
	checks := []policy.Check{{Name: externalCheck, External: true, Producer: CI}}
	q.Decide(Operator, "set_policy", queue.ChangePolicy{Amendment: policy.Amendment{File: &file, Checks: checks}})
}

// BuildPlanned builds and publishes whatever the planner asks for next.
func (q *Queue) BuildPlanned() *queue.Candidate {
	q.follow(func(recipe repo.Recipe) repo.Build {
		build := repo.Build{Paths: []string{"server/routes.go"}}
		for range recipe.Steps {
			build.Steps = append(build.Steps, repo.Step{Commit: q.NewCommit(), Tree: repo.TreeID(q.newHash(20))})
		}
		return build
	})
	built := q.State.Candidates[len(q.State.Candidates)-1]
	q.publishCandidate(built)
	return built
}

func (q *Queue) follow(build func(repo.Recipe) repo.Build) {
	plan, found := q.State.NextBuild()
	if !found {
		q.t.Fatalf("queuetest: there is nothing to build after %d events", q.Events)
	}
	report, err := q.State.Follow(plan, func(recipe repo.Recipe) (repo.Build, error) { return build(recipe), nil })
	Must(q.t, err)
	q.react("build_candidate", report)
}

// ReportOn gives outside CI's result on a candidate's latest branch.
func (q *Queue) ReportOn(candidate *queue.Candidate, status queue.CheckStatus) {
	branches := q.State.Candidate(candidate.ID).Branches()
	q.Decide(CI, "report_check", queue.Report{Commit: string(candidate.Commit), Branch: branches[len(branches)-1], Check: externalCheck, Status: status})
}

// LandPassed lands a candidate that has passed.
func (q *Queue) LandPassed(candidate *queue.Candidate) {
	q.submit(q.State.Candidate(candidate.ID))
	q.Push()
}

func (q *Queue) pass(candidate *queue.Candidate) {
	q.ReportOn(candidate, queue.CheckPassed)
	q.LandPassed(candidate)
}

func (q *Queue) expire() { q.react("expire", queue.Expire{}) }

// tourTrain lands the front of a train, and separates a change that does not apply on top of the rest.
func (q *Queue) tourTrain() {
	q.SetRules("mode: speculative")
	q.Add("front")
	q.Add("rear")
	q.Add("clashing")
	front, rear := q.BuildPlanned(), q.BuildPlanned()
	q.follow(func(recipe repo.Recipe) repo.Build {
		if recipe.Onto == recipe.Base {
			return repo.Build{Steps: []repo.Step{{Commit: q.NewCommit()}}}
		}
		return repo.Build{Obstacle: &repo.Obstacle{Kind: repo.Conflict, Paths: []string{"go.mod"}}}
	})
	q.pass(front)
	q.pass(rear)
	q.Conflict()
}

func (q *Queue) tourBatch() {
	q.SetRules("mode: batch\nrisk: {low: [docs]}\nlimits: {waiting: 2}")
	for _, branch := range []string{"one", "two", "deferred"} {
		applicant := queue.Applicant{NewID: queue.ItemID(q.newID().String()), Change: q.Change(branch)}
		q.Decide(Developer, "enqueue", queue.Enqueue{Changes: []queue.Applicant{applicant}, Risk: planner.LowRisk})
	}
	q.pass(q.BuildPlanned())
	q.pass(q.BuildPlanned())
}

// tourRerun has a check rerun after an error, fail, and be overridden.
func (q *Queue) tourRerun() {
	q.SetRules("mode: serial")
	item := q.Add("waived")
	candidate := q.BuildPlanned()
	q.ReportOn(candidate, queue.CheckErrored)
	q.publish()
	q.ReportOn(candidate, queue.CheckFailed)
	q.Decide(Operator, "override_check", queue.OverrideCheck{Item: item.ID, Check: externalCheck, Reason: "its fixture has expired"})
	q.LandPassed(q.BuildPlanned())
}

func (q *Queue) tourRedTarget() {
	q.SetRules("mode: serial\nred_target_interval: 1h")
	for q.State.Alarm == nil {
		q.changes++
		q.Add(fmt.Sprint("unlucky-", q.changes))
		q.ReportOn(q.BuildPlanned(), queue.CheckFailed)
	}
	q.ReportOn(q.BuildPlanned(), queue.CheckFailed)
	q.Now = q.Now.Add(time.Hour)
	q.expire()
	q.ReportOn(q.BuildPlanned(), queue.CheckPassed)
	q.pass(q.BuildPlanned())
}

func (q *Queue) tourFreezeWindow() {
	from := q.Now.Add(time.Hour)
	q.SetRules(fmt.Sprintf("mode: serial\nfreeze_windows: [{name: release, from: %q, until: %q, time_zone: UTC, allow_hotfixes: true}]",
		from.Format("2006-01-02 15:04"), from.Add(time.Hour).Format("2006-01-02 15:04")))
	for range 2 {
		q.Now = q.Now.Add(time.Hour)
		q.expire()
	}
	caller := access.Caller{Tenant: q.Key.Tenant, Actor: Operator, Role: access.Admin}
	q.Decide(Operator, "set_operational_state", queue.Operate{State: queue.OperationPaused, AllowHotfixes: true, Caller: caller})
}
