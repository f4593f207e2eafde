package queue_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/replica"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

func backedUp(t *testing.T) *queuetest.Queue {
	return queuetest.New(t, 1, func(next eventstore.Append) {
		if size := eventstore.TotalSize(next.Events); size > eventstore.MaxAppendBytes {
			t.Fatalf("an append has %d bytes", size)
		}
	}).Queue("default", "app")
}

func attempt(q *queuetest.Queue, command queue.Command) ([]event.Payload, error) {
	return queue.Decide(q.State, event.Stamp{Actor: queuetest.Operator, At: q.Now.Add(time.Hour)}, command)
}

func wantUnresumable(t *testing.T, q *queuetest.Queue) {
	t.Helper()
	for _, state := range []queue.OperationalState{queue.Active, queue.DrainOnly, queue.OperationPaused} {
		_, err := attempt(q, queue.Operate{State: state, Caller: access.Caller{Tenant: "default", Role: access.Admin}})
		if err == nil || !strings.Contains(err.Error(), "restored from a backup") {
			t.Fatalf("making it %s: %v", state, err)
		}
	}
	if q.State.Operation.State != queue.OperationFrozen || q.State.AtRest() {
		t.Fatalf("it is %s, and at rest is %v", q.State.Operation.State, q.State.AtRest())
	}
}

func TestARestoredQueueTestsAfreshUnderNewNamesAndCommits(t *testing.T) {
	q := backedUp(t)
	q.Add("feature")
	before, _ := q.State.NextBuild()
	q.Build()
	q.Test(work.Passed)
	passed := q.Candidate()

	q.Restore()
	wantUnresumable(t, q)
	if events, err := attempt(q, queue.Restore{ID: q.State.Restoration.ID}); len(events) > 0 || err != nil {
		t.Fatalf("the same restore again led to %v, %v", events, err)
	}
	q.Reconcile(q.State.Head)
	q.Operate(queue.Active, "")

	after, due := q.State.NextBuild()
	if !due || !after.Recipe.Steps[0].At.After(before.Recipe.Steps[0].At.Add(time.Hour)) {
		t.Fatalf("the next build is %+v", after)
	}
	if q.Build(); q.Candidate().Attempt <= passed.Attempt+36_000 {
		t.Fatalf("the attempt after an hour is %d", q.Candidate().Attempt)
	}
}

func TestARefFromAfterTheBackupRaisesTheAttemptsWhateverTheClockSays(t *testing.T) {
	q := backedUp(t)
	q.Restore()
	head := q.State.Head
	q.Decide(access.SystemActor, "reconcile_restore", queue.Reconcile{
		Observation: queue.Observation{Known: head, Head: head}, Search: q.State.Search(head, nil),
		OwnRefs: []string{
			"refs/heads/interlock/app/0123456789ab-900000", "refs/heads/interlock/other/0123456789ab-950000", "refs/heads/interlock/app/0123456789ab-999999999999",
		},
	})
	if q.State.AttemptCount != 900_000 {
		t.Fatalf("the last attempt is %d", q.State.AttemptCount)
	}
}

func TestWhatIsQueuedDuringTheSearchIsSearchedForToo(t *testing.T) {
	q := backedUp(t)
	q.Restore()
	report := queue.Reconcile{Observation: queue.Observation{Known: q.State.Head, Head: q.NewCommit()}, Search: q.State.Search(q.State.Head, nil)}
	q.Add("late")
	if events, err := attempt(q, report); len(events) > 0 || err != nil {
		t.Fatalf("a search without the item led to %v, %v", events, err)
	}
}

func TestMoreLandingsThanFitInOneDecisionAreAllRecognized(t *testing.T) {
	q := backedUp(t)
	var traces []repo.Trace
	for i := range 600 {
		change := q.Add(fmt.Sprint("change-", i)).Change
		traces = append(traces, repo.Trace{Revision: change.Revision, As: q.NewCommit(), Rewritten: change.Commits})
	}
	head, last := traces[len(traces)-1].As, traces[len(traces)-1]
	q.Restore()
	rounds := 0
	for ; q.State.AwaitsReconciling() && rounds < 10; rounds++ {
		wantUnresumable(t, q)
		searched := slices.IndexFunc(traces, func(trace repo.Trace) bool { return trace.As == q.State.Restoration.Unsearched })
		q.Reconcile(head, traces[searched+1:]...)
	}
	if rounds < 2 || q.State.AwaitsReconciling() || q.State.Items.Len() > 0 {
		t.Fatalf("after %d rounds %d items are left", rounds, q.State.Items.Len())
	}
	again := repo.Change{Name: "again", Revision: last.Revision, Commits: last.Rewritten}
	events, err := attempt(q, queue.Enqueue{Changes: []queue.Applicant{{NewID: "new", Change: again}}})
	if answer := q.State.Admission(events, again); err != nil || answer.Outcome != queue.Rejected || answer.Reason != queue.AlreadyLanded {
		t.Fatalf("asking again: %+v, %v", answer, err)
	}
}

func TestAPushThatWasOpenAtTheBackupIsNeverSentAgain(t *testing.T) {
	q := backedUp(t)
	q.Add("feature")
	q.Build()
	q.Test(work.Passed)
	open := q.Submit()
	q.Restore()
	if q.State.AwaitsReconciling() {
		t.Fatal("it is reconciled before its submission is resolved")
	}
	q.Decide(access.SystemActor, "land_candidate", queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushUnclear}})
	q.Now = q.Now.Add(time.Minute)
	q.Decide(access.SystemActor, "land_candidate", queue.Resolve{Submission: open.ID, Inspection: repo.Inspection{Head: open.Expected}, IncidentID: "I1"})
	if q.State.Submission.Pushes != 1 || len(q.State.Incidents) != 1 {
		t.Fatalf("without a permit there were %d pushes and %d incidents", q.State.Submission.Pushes, len(q.State.Incidents))
	}
	q.Decide(queuetest.Operator, "close_incident", queue.CloseIncident{Incident: "I1", Resolution: "the old server is off"})
	wantUnresumable(t, q)
	if q.Reconcile(q.State.Head); len(q.State.Candidates) > 0 {
		t.Fatal("its candidate may still land on the evidence of the backup")
	}
}

func TestARestoredQueueHandsItsOpenPushToAPersonEvenWithoutTheAuthority(t *testing.T) {
	q := backedUp(t)
	q.Add("feature")
	q.Build()
	q.Test(work.Passed)
	open := q.Submit()
	q.Restore()
	west := replica.Member{Identity: replica.Identity{ID: "west-1", Instance: "west", Site: "west"}}
	q.Decide(access.SystemActor, "take_over", queue.TakeOver{Replica: west.Identity, Live: replica.Members{west}, Epoch: q.State.Owner.Epoch})
	if q.State.Owner.Site == q.State.Authority {
		t.Fatalf("the owner's site %s has the authority", q.State.Authority)
	}
	q.Decide(access.SystemActor, "land_candidate", queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushUnclear}})
	q.Now = q.Now.Add(time.Minute)
	q.Decide(access.SystemActor, "land_candidate", queue.Resolve{Submission: open.ID, Inspection: repo.Inspection{Head: open.Expected}, IncidentID: "I1"})
	if q.State.Submission.Pushes != 1 || len(q.State.Incidents) != 1 {
		t.Fatalf("there were %d pushes and %d incidents, want one of each", q.State.Submission.Pushes, len(q.State.Incidents))
	}
}

func TestStraysAreOnlyTheQueuesOwnRefsThatNothingKnows(t *testing.T) {
	q := backedUp(t)
	q.Add("first")
	q.Add("second")
	q.Build()
	finished := q.Candidate()
	q.Test(work.Failed)
	q.Build()
	strays := []string{
		"refs/heads/interlock/app/0123456789ab-7", "refs/interlock/permits/app/0123456789ab-7-2", "refs/interlock/permits/app/0123456789ab-7-2-5",
		"refs/heads/interlock/app/post-merge-0123abcd-9",
	}
	others := []string{
		repo.BranchRef(finished.Branch), finished.Permit, repo.BranchRef(q.Candidate().Branch), q.Candidate().Permit,
		"refs/heads/interlock/app/notes", "refs/heads/interlock/apple/0123456789ab-7", "refs/heads/main",
	}
	if got := q.State.Strays(slices.Concat(others, strays)); !slices.Equal(got, strays) {
		t.Fatalf("the strays are %q", got)
	}
}
