package queuetest

import (
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

const proposalPolicy = `
checks: [{name: unit, command: make test}]
proposals: {branches: [feature/*], required: true, checks: [{name: lint, command: make lint}]}
`

// TourProposals raises every event about proposals.
func (q *Queue) TourProposals() {
	q.Decide(Operator, "set_policy", queue.ChangePolicy{Amendment: policy.Amendment{File: new(proposalPolicy)}})
	head := q.NewCommit()
	q.listBranches(map[string]repo.CommitID{"feature/a": head, "feature/twin": head, "feature/gone": q.NewCommit()})
	q.Decide(Developer, "mark_proposal", queue.MarkProposal{Change: "feature/a", Ready: true})
	q.listBranches(map[string]repo.CommitID{"feature/a": head, "feature/twin": head})
	for record, due := q.State.NextProposalMerge(); due; record, due = q.State.NextProposalMerge() {
		build := repo.Build{Steps: []repo.Step{{Commit: q.NewCommit()}}, Paths: []string{"go.mod"}}
		request := queue.RequestOf{Change: record.Change, Attempt: record.Request.Attempt}
		q.react("follow_proposals", queue.RecordProposalMerge{RequestOf: request, Base: q.State.Head, Build: build})
	}
	q.Decide(Runner, "finish_check", queue.FinishCheck{Lease: q.claim(), Result: work.Result{Verdict: work.Passed}})
	q.claim()
}

func (q *Queue) listBranches(tips map[string]repo.CommitID) {
	q.react("follow_proposals", queue.ObserveBranches{Tips: tips, Since: q.State.Proposals.Version})
}
