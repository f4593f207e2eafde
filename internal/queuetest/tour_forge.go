package queuetest

import (
	"fmt"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
)

const forgePolicy = serialPolicy + `
checks:
  - name: integration
    producer: ` + CI + `
    start_hook: {url: "https://ci.example.com/builds", body: '{"commit": "{commit}"}', secret: ci-token}
pull_requests: {on_drift: freeze}`

// TourForge takes a new queue on a forge through every kind of event that pull requests add.
func (h *History) TourForge(tenant, name string) {
	q := h.create(tenant, name, forgePolicy, nil, forge.Gitea)
	rules := forge.Protection{Gate: forge.Gate{WeMayPush: true}, Approvals: 1, Checks: []forge.RequiredCheck{{Name: forge.StatusName}}}
	q.react("observe_forge", queue.ObserveProtection{Protection: rules})

	landed := q.requestAndApprove(1)
	q.Build()
	q.react("observe_forge", queue.RecordRequest{Run: q.State.Unrequested()[0].Run})
	q.observeRun(forge.Queued)
	q.react("observe_forge", queue.NoteForgeTrouble{Detail: "the rate limit is spent"})
	q.react("observe_forge", queue.NoteForgeTrouble{})
	q.observeRun(forge.Passed)
	q.Submit()
	q.Push()
	q.react("observe_forge", queue.RecordConclusion{Item: landed.Item, Conclusion: queue.ShownAsMerged})

	closed := q.requestAndApprove(2)
	q.Build()
	q.observeRun(forge.Running)
	closed.Dossier.Pull.State = forge.Closed
	q.react("observe_forge", closed)
	q.react("observe_forge", queue.EndStaleRuns{Attempt: q.State.StaleRuns[0].Attempt, Cancelled: 1})
	q.react("observe_forge", queue.RecordConclusion{Item: closed.Item, Conclusion: queue.NotLanded})

	rules.OthersMayPush = true
	q.react("observe_forge", queue.ObserveProtection{Protection: rules})
}

// requestAndApprove queues a new pull request by a comment, before it has been approved.
func (q *Queue) requestAndApprove(number int) queue.Assess {
	change := q.Change(forge.Name(number))
	change.Ref = fmt.Sprintf("refs/pull/%d/head", number)
	dossier := forge.Dossier{
		Pull:  forge.PullRequest{Number: number, Author: "author", State: forge.Open, Target: q.State.Remote.Target, Head: change.Revision},
		Roles: map[string]forge.Role{"reviewer": forge.Writer},
	}
	id := queue.ItemID(q.newID().String())
	q.Decide(forge.Actor(forge.Gitea, "author"), "instruct_pull_request", queue.Instruct{
		Instruction: forge.Instruction{Cursor: forge.Cursor{Comment: int64(number)}, Actor: "author", Verb: forge.Enqueue},
		Role:        forge.Writer, Applicant: queue.Applicant{NewID: id, Change: change, Dossier: &dossier},
	})
	dossier.Reviews.Verdicts = []forge.Review{{Author: "reviewer", Verdict: forge.Approved, Revision: change.Revision}}
	approved := queue.Assess{Item: id, Dossier: dossier}
	q.react("observe_forge", approved)
	return approved
}

func (q *Queue) observeRun(state forge.RunState) {
	q.react("observe_forge", queue.ObserveRuns{Commit: q.Candidate().Commit, Runs: []forge.Run{{Name: externalCheck, Producer: CI, State: state}}})
}
