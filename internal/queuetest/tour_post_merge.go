package queuetest

import (
	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

const postMergePolicy = `
checks:
  - {name: unit, command: make test}
  - {name: integration, external: true, producer: ci}
post_merge:
  verified_branch: verified/main
  reuse_candidate_evidence: true
  checks:
    - {name: unit, command: make test}
    - {name: soak, external: true, producer: ci}
`

func (q *Queue) tourPostMerge() {
	q.Decide(Operator, "set_policy", queue.ChangePolicy{Amendment: policy.Amendment{File: new(postMergePolicy)}})
	q.setEnablement(enablement.Enabled, "")
	q.validate(queue.CheckPassed)
	q.moveVerifiedBranch("")

	good := q.State.Head
	between := q.landChange("harmless")
	bad := q.landChange("harmful")
	q.validate(queue.CheckFailed)
	q.react("bisect", queue.Bisect{Good: good, Bad: bad, Between: []repo.CommitID{between}})
	q.validate(queue.CheckPassed)
	q.react("bisect", queue.Bisect{Good: between, Bad: bad})
	q.landChange("remedy")
	q.validate(queue.CheckPassed)
	q.moveVerifiedBranch("the branch is protected")

	q.Decide(Operator, "rerun_validation", queue.Rerun{Commit: bad})
	q.Decide(Operator, "cancel_validation", queue.CancelValidation{Attempt: q.State.AttemptCount, Reason: "it was asked for by mistake"})

	rewritten := q.capture()
	rewritten.Head, rewritten.Rewritten = q.NewCommit(), true
	rewritten.BoundaryLost, rewritten.GreenLost, rewritten.Green = true, true, q.State.PostMerge.LastGreen
	q.Decide(Operator, "restart_lineage", queue.RestartLineage{Reason: "a secret was purged", Version: q.State.Enablement.Version, Capture: rewritten})
	parent := q.State.Head
	q.landChange("last")
	q.setEnablement(enablement.Disabled, parent)
}

func (q *Queue) landChange(branch string) repo.CommitID {
	q.Add(branch)
	q.Land()
	return q.State.Head
}

func (q *Queue) capture() queue.Capture {
	return queue.Capture{Observation: queue.Observation{Known: q.State.Head, Head: q.State.Head}, At: q.Now}
}

func (q *Queue) setEnablement(state enablement.State, parent repo.CommitID) {
	capture := q.capture()
	capture.Parent = parent
	request := queue.EnablementRequest{State: state, Reason: "as planned", Version: q.State.Enablement.Version}
	q.Decide(Operator, "set_enablement", queue.ChangeEnablement{EnablementRequest: request, Capture: capture})
}

// validate runs the next validation. Its external check ends with a status, and the other passes or is reused.
func (q *Queue) validate(status queue.CheckStatus) {
	next, _, _ := q.State.NextValidation()
	start := queue.StartValidation{Attempt: next.Attempt, Base: q.State.PostMerge.LastGreen}
	if landed := q.State.PostMerge.Landed; landed != nil && landed.Commit == next.Commit {
		start.Tree = landed.Tree
	}
	q.react("start_validation", start)
	q.react("publish_validation", queue.RecordValidationBranch{Attempt: next.Attempt})
	if q.State.Summary().NeedsRunner {
		q.Decide(Runner, "finish_check", queue.FinishCheck{Lease: q.claim(), Result: work.Result{Verdict: work.Passed}})
	}
	running := q.State.PostMerge.Validation(next.Attempt)
	q.Decide(CI, "report_check", queue.Report{Commit: string(running.Commit), Branch: running.Branch, Check: "soak", Status: status})
}

func (q *Queue) moveVerifiedBranch(refusal string) {
	move, _ := q.State.NextVerifiedMove()
	q.react("move_verified_branch", queue.RecordVerifiedMove{Move: move, Refusal: refusal})
}
