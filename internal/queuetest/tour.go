package queuetest

import (
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// Tour takes a new queue through every kind of event but those of Overflow and TourTrains, and archives it.
func (q *Queue) Tour() {
	q.Add("first")
	q.Land()
	q.tourSettings()
	q.tourLine()
	q.tourSetbacks()
	q.tourPushes()
	q.tourIncident()
	q.tourPostMerge()

	q.Now = q.Now.Add(2 * time.Hour)
	expired := q.State.ExpiredLeftovers(q.Now)
	q.react("remove_branches", queue.RecordRemoval{Leftovers: expired, Kept: expired[0].Refs})
	q.Decide(Operator, "archive_queue", queue.Archive{Reason: "the project has moved"})
}

// Overflow sets aside one item more than a new queue keeps, which retires the oldest.
func (q *Queue) Overflow() {
	for added := 0; added <= queue.MaxSetAside; added += queue.MaxChangesPerRequest {
		var request queue.Enqueue
		deleted := queue.Observation{Known: q.State.Head, Head: q.State.Head}
		for i := added; i < min(added+queue.MaxChangesPerRequest, queue.MaxSetAside+1); i++ {
			id := queue.ItemID(q.newID().String())
			request.Changes = append(request.Changes, queue.Applicant{NewID: id, Change: q.Change(fmt.Sprint("abandoned-", i))})
			deleted.Sightings = append(deleted.Sightings, queue.Sighting{Item: id})
		}
		q.Decide(Developer, "enqueue", request)
		q.react("observe_remote", queue.Observe{Observation: deleted})
	}
}

func (q *Queue) tourSettings() {
	q.Operate(queue.OperationPaused, "a release is being cut")
	q.Operate(queue.DrainOnly, "maintenance is due")
	q.Add("too-late")
	q.Operate(queue.Active, "maintenance is over")
	q.Decide(Operator, "set_credential", queue.ChangeCredential{Credential: "deploy-rotated"})
	docs := policy.Check{Name: "docs", External: true, Producer: CI, Paths: []string{"docs/**"}, AcceptSkipped: true, AcceptNeutral: true}
	q.Decide(Operator, "set_policy", queue.ChangePolicy{Amendment: policy.Amendment{Checks: []policy.Check{docs}}, Reason: "check the docs <too> & \"über\""})
	q.react("observe_remote", queue.NoteTrouble{Detail: "the connection was refused"})
	q.react("observe_remote", queue.NoteTrouble{})
}

func (q *Queue) tourLine() {
	base := q.Add("base")
	top := q.Enqueue(q.Change("top"), base.Change)
	q.Decide(Operator, "prioritize_item", queue.Prioritize{Item: top.ID, Priority: queue.High, Reason: "it mends the build"})
	q.Decide(Operator, "hold_item", queue.Hold{Item: base.ID, Reason: "it needs a second look"})
	q.Decide(Operator, "release_item", queue.Release{Item: base.ID})
	q.Add("base")
	q.Land()
	q.Land()
}

func (q *Queue) tourSetbacks() {
	q.Add("conflicting")
	q.Conflict()
	q.Decide(Developer, "enqueue", queue.Enqueue{
		Changes: []queue.Applicant{{NewID: queue.ItemID(q.newID().String()), Change: q.Change("flaky")}}, Strategy: repo.Squash,
	})
	flaky := q.Fail()
	q.Decide(Developer, "retry_item", queue.Retry{Item: flaky.ID, Change: flaky.Change})
	q.Build()
	q.react("expire_claim", queue.AbandonCheck{Lease: q.claim(), Detail: "its runner stopped answering"})
	q.Decide(CI, "report_check", queue.Report{Commit: string(flaky.Change.Revision), Check: externalCheck, Status: queue.CheckPassed})
	q.Bypass()
	q.Decide(Developer, "remove_item", queue.Cancel{Item: flaky.ID, Reason: "it needs more work"})
}

func (q *Queue) tourPushes() {
	item := q.Add("unlucky")
	q.Build()
	q.Test(work.Passed)
	open := q.Submit()
	q.react("land_candidate", queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushUnclear, Detail: "no answer"}})
	q.react("land_candidate", queue.Resolve{Submission: open.ID, Inspection: repo.Inspection{Head: open.Expected}, Fenced: true})
	q.publish()
	q.Submit()
	q.Decide(Developer, "remove_item", queue.Cancel{Item: item.ID, Reason: "second thoughts"})
	q.Push()
}

func (q *Queue) tourIncident() {
	q.Add("vanishing")
	q.Build()
	q.Test(work.Passed)
	open, incident := q.Submit(), q.newID().String()
	q.react("land_candidate", queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushAccepted}})
	q.react("land_candidate", queue.Resolve{Submission: open.ID, Inspection: repo.Inspection{Head: open.Expected}, IncidentID: incident})
	q.Decide(Operator, "close_incident", queue.CloseIncident{Incident: incident, Resolution: "a mirror was lagging"})
	q.Operate(queue.Active, "")
	q.Land()
}
