package queue_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// crowd is more items than one append could hold an event for.
const crowd = 1000

// bigQueue has long names, and checks that every decision fits one append. It skips the world's other checkers,
// whose cost grows with the square of the queue.
type bigQueue struct {
	*world
	t *testing.T
}

func newBigQueue(t *testing.T) bigQueue {
	q := bigQueue{newWorld(t), t}
	q.do("create check=test")
	q.do("add parent")
	return q
}

func (q bigQueue) apply(command queue.Command) {
	q.t.Helper()
	const appendBytes, metadataBytes = 1<<20 - 1, 450
	stamp := event.Stamp{Actor: "ops", At: q.now}
	events, err := queue.Decide(q.state, stamp, command)
	if size := len(encode(q.t, events)) + len(events)*metadataBytes; err != nil || size > appendBytes {
		q.t.Fatalf("%T: %d bytes, %v", command, size, err)
	}
	for _, payload := range events {
		q.state = queue.Fold(q.state, event.Event{Stamp: stamp, Payload: payload})
	}
}

// fill admits items as Enqueue would, without its search of the queue for each.
func (q bigQueue) fill(n int, entry queue.Entry) {
	for i := range n {
		entry.Ref, entry.Revision, entry.Priority = "refs/heads/gone", repo.CommitID(digest(i)), queue.Normal
		subject := queue.Subject{Item: queue.ItemID(fmt.Sprint(i)), Change: fmt.Sprint(strings.Repeat("long/", 150), i)}
		q.state = queue.Fold(q.state, event.Event{Stamp: event.Stamp{At: q.now}, Payload: queue.ItemAdmitted{Subject: subject, Entry: entry}})
	}
}

func (q bigQueue) fillBehindParent() {
	q.fill(crowd, queue.Entry{Dependencies: []queue.Dependency{{Item: "parent.1", Change: "parent"}}})
}

func (q bigQueue) settle(wantInLine int) {
	q.t.Helper()
	for rounds := 0; !q.state.Settled(); rounds++ {
		if q.state.AtRest() || rounds > 50 {
			q.t.Fatalf("after %d rounds the queue is unsettled, and AtRest is %t", rounds, q.state.AtRest())
		}
		q.apply(queue.Observe{})
	}
	if got := q.state.Line.Len(); got != wantInLine {
		q.t.Fatalf("%d items are in line, want %d", got, wantInLine)
	}
}

func TestManyDependentsFollowTheirParentInSeveralDecisions(t *testing.T) {
	q := newBigQueue(t)
	q.fillBehindParent()
	q.apply(queue.Cancel{Item: "parent.1"})
	if _, due := q.state.NextBuild(); due || q.state.Settled() {
		t.Fatalf("with dependents still to block, a build is due: %t, and the queue is settled: %t", due, q.state.Settled())
	}
	q.settle(0)
	q.apply(queue.Enqueue{Changes: []queue.Applicant{{NewID: "parent.2", Change: q.change("parent")}}})
	q.settle(crowd + 1)
}

func TestALandingFreesEveryDependentAtOnce(t *testing.T) {
	q := newBigQueue(t)
	for _, step := range []string{"build", "test", "submit", "send"} {
		q.do(step)
	}
	q.fillBehindParent()
	q.apply(queue.Resolve{Submission: "S1", Inspection: q.remote.inspect(q.remote.head())})
	if waiting := q.state.Dependents.Len(); waiting != 0 || q.state.Line.Len() != crowd {
		t.Fatalf("%d of %d items still wait", waiting, q.state.Line.Len())
	}
}

func TestAForbiddenStrategyIsNeverBuiltHoweverManyAskedForIt(t *testing.T) {
	q := newBigQueue(t)
	q.do("remove parent")
	q.fill(crowd, queue.Entry{Strategy: repo.Squash})
	q.apply(queue.ChangePolicy{Amendment: line{file: "allowed_strategies: merge\nallow_no_checks: true"}.amendment()})
	for range crowd {
		if plan, due := q.state.NextBuild(); due {
			q.apply(queue.RecordBuild{Plan: plan, Build: repo.Build{Steps: []repo.Step{{Commit: "c", Tree: "t"}}}})
		}
	}
	if q.state.AttemptCount != 0 || q.state.SetAside.Len() != crowd {
		t.Fatalf("%d were built and %d blocked", q.state.AttemptCount, q.state.SetAside.Len())
	}
}

func TestRequiredProposalChecksBindEveryItemOfALongLine(t *testing.T) {
	q := newBigQueue(t)
	q.do("remove parent")
	q.fill(crowd, queue.Entry{})
	require := func(required bool) {
		file := fmt.Sprintf("allow_no_checks: true\nproposals: {required: %t, checks: [{name: lint, command: make}]}", required)
		q.apply(queue.ChangePolicy{Amendment: line{file: file}.amendment()})
	}
	require(true)
	for range crowd {
		if plan, due := q.state.NextBuild(); due {
			q.apply(queue.RecordBuild{Plan: plan, Build: repo.Build{Steps: make([]repo.Step, len(plan.Items))}})
		}
	}
	if q.state.AttemptCount != 0 || q.state.Line.Len() != 0 {
		t.Fatalf("without a verdict, %d were built and %d are in line", q.state.AttemptCount, q.state.Line.Len())
	}
	require(false)
	for range 50 {
		q.apply(queue.Observe{})
	}
	q.settle(crowd)
}

func TestManyStaleItemsAreSetAsideRetiredAndArchived(t *testing.T) {
	q := newBigQueue(t)
	q.do("remove parent")
	q.fill(queue.MaxSetAside+300, queue.Entry{})
	for rounds := 0; q.state.Line.Len() > 0 && rounds < 50; rounds++ {
		q.apply(queue.Observe{Observation: q.look()})
	}
	q.settle(0)
	if q.state.Items.Len() != queue.MaxSetAside || q.state.Item("299") != nil || q.state.Item("300") == nil {
		t.Fatalf("%d items are kept, want the newest %d", q.state.Items.Len(), queue.MaxSetAside)
	}
	q.apply(queue.Archive{})
	if q.state.Items.Len() != 0 || len(q.state.Touched.Items) != queue.MaxSetAside {
		t.Fatalf("archiving left %d items, and closed %d", q.state.Items.Len(), len(q.state.Touched.Items))
	}
}

func TestRequestsThatCouldNotBeStoredAreRefused(t *testing.T) {
	q := newBigQueue(t)
	base := q.change("base")
	q.fill(crowd, queue.Entry{Commits: base.Commits})
	for name, test := range map[string]struct {
		command queue.Command
		want    fault.Code
	}{
		"a change beneath a crowd": {queue.Enqueue{Changes: []queue.Applicant{{NewID: "new", Change: base}}}, fault.ResourceExhausted},
		"too many changes":         {queue.Enqueue{Changes: make([]queue.Applicant, queue.MaxChangesPerRequest+1)}, fault.InvalidArgument},
		"too many orders":          {queue.Enqueue{After: make([]repo.Change, queue.MaxDeclaredDependencies+1)}, fault.InvalidArgument},
		"a name that is not text":  {queue.Enqueue{Changes: []queue.Applicant{{Change: repo.Change{Name: "caf\xe9"}}}}, fault.InvalidArgument},
		"a URL that JSON inflates": {queue.Report{Commit: "1234567", Status: queue.CheckPassed, URL: "https://ci.example/?" + strings.Repeat("&", 1900)}, fault.InvalidArgument},
	} {
		if _, err := queue.Decide(q.state, event.Stamp{At: q.now}, test.command); err == nil || fault.CodeOf(err) != test.want {
			t.Errorf("%s: got %v, want %s", name, err, test.want)
		}
	}
}
