package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
)

// stream queues numbered changes while the queue is frozen, so that all of their work is still to come.
func (q *queue) stream(count int) (changes []string) {
	q.t.Helper()
	for i := range count {
		changes = append(changes, fmt.Sprintf("change-%d", i+1))
	}
	q.do("freeze")
	q.propose(changes...)
	return changes
}

// wantNothingLostOrRepeated compares the log itself with the remote, and requires that one process did it all.
func (q *queue) wantNothingLostOrRepeated(changes ...string) {
	q.t.Helper()
	state := q.wantLanded(changes...)
	equal(q.t, "the bypasses", len(state.Bypasses.Nodes), 0)
	equal(q.t, "the runs of the server", len(q.server.runs), 1)
	counts := map[string]int{}
	for _, event := range q.server.events() {
		if strings.HasSuffix(event.Stream, q.name) {
			counts[event.Type]++
		}
	}
	for _, name := range []string{"item.admitted", "candidate.built", "check.finished", "submission.verified", "item.completed"} {
		equal(q.t, "the number of "+name, counts[name], len(changes))
	}
	await(q.t, "the server to be ready", q.server.isReady)
}

func TestAppendsThatCommitAndThenFailAreNotRepeated(t *testing.T) {
	t.Parallel()
	store := esdbtest.Start(t)
	q := start(t, withEventStore(store.URL())).newQueue()
	faults := []esdbtest.Fault{esdbtest.CommitThenAbort, esdbtest.CommitThenUnavailable, esdbtest.CommitWithoutPosition}

	store.Inject(faults...)
	store.Misbehave(1, 0.2, faults...)
	changes := q.stream(4)
	q.do("resume")

	q.wantNothingLostOrRepeated(changes...)
	for _, fault := range faults {
		equal(t, "whether the server met: "+string(fault), store.Struck(fault) > 0, true)
	}
}

func TestSubscriptionsCutInMidAppendMissNothing(t *testing.T) {
	t.Parallel()
	store := esdbtest.Start(t)
	q := start(t, withEventStore(store.URL())).newQueue()
	changes := q.stream(4)

	store.Inject(esdbtest.CutSubscription, esdbtest.EndSubscription)
	store.Misbehave(1, 0.3, esdbtest.CutSubscription, esdbtest.EndSubscription)
	q.do("resume")

	q.wantNothingLostOrRepeated(changes...)
	equal(t, "whether subscriptions were cut", store.Struck(esdbtest.CutSubscription) > 0, true)
}

func TestLandingsGoOnUnderANewLeader(t *testing.T) {
	t.Parallel()
	store := esdbtest.Start(t, esdbtest.Nodes(3))
	q := start(t, withEventStore(store.URL())).newQueue()
	push := q.proposeUpTo("post-receive")
	q.propose("second", "third")

	store.ChangeLeader()
	next := q.remote.Hold("pre-receive", mainRef)
	t.Cleanup(next.Release)
	push.Release()
	next.Wait()
	store.StopNode(store.Leader())
	store.ChangeLeader()
	next.Release()

	q.wantNothingLostOrRepeated("feature", "second", "third")
}

func TestLandingsGoOnAfterAnOutageOfEventStoreDB(t *testing.T) {
	t.Parallel()
	rideOutOutage(t, 3*time.Second)
}

// rideOutOutage takes the log away while one queue pushes and another runs a check, so neither can record its result.
func rideOutOutage(t *testing.T, outage time.Duration) {
	store, check := esdbtest.Start(t), newGate(t)
	s := start(t, withEventStore(store.URL()))
	pushing, checking := s.newQueue(), s.newQueue("--check", "slow="+check.hold(":"))
	push := pushing.proposeUpTo("pre-receive")
	pushing.propose("second", "third")
	checking.propose("feature")
	check.awaitArrival()

	store.Stop()
	over := time.After(outage)
	push.Release()
	check.open()
	await(t, "the push to arrive", func() bool { return len(pushing.pushedHeads()) > 0 })
	equal(t, "whether the server says that it is ready", s.isReady(), false)
	<-over
	equal(t, "the pushes made without a log", len(slices.Concat(pushing.pushedHeads(), checking.pushedHeads())), 1)
	store.Restart()

	pushing.wantNothingLostOrRepeated("feature", "second", "third")
	checking.wantLandedOnce("VERIFIED")
}

func TestARewoundPushIsAnIncidentEvenIfTheLogWasAwayWhenItWasAccepted(t *testing.T) {
	t.Parallel()
	store := esdbtest.Start(t)
	s := start(t, withEventStore(store.URL()))
	q := s.newQueue()
	before := q.remote.Head()
	push := q.proposeUpTo("post-receive")

	store.Stop()
	q.remote.SetRef(mainRef, string(before))
	push.Release()
	await(t, "the server to give up recording the answer", func() bool { return strings.Contains(s.serverLog(), "the queue cannot go on") })
	store.Restart()

	state := q.await("the submission to end", func(s queueState) bool { return s.item("feature").State != "SUBMITTING" && s.AtRest })
	equal(t, "the submissions", state.submissionStates(), []string{"FAILED"})
	equal(t, "the incident", state.Incidents.Nodes[0].Kind, "LANDING_NOT_SHOWN")
}

// cutConnections ends every session of the server's Postgres.
func (s *server) cutConnections() {
	s.t.Helper()
	database := s.database()
	defer database.Close()
	_, err := database.Exec(s.t.Context(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	must(s.t, err)
}

func TestAnImportIsKeptAwayEvenAfterConnectionsWereCut(t *testing.T) {
	t.Parallel()
	s, file := start(t), t.TempDir()+"/log.jsonl"
	s.cli("log", "export", file)

	s.cutConnections()
	await(t, "the server to claim its database again", func() bool { return strings.Contains(s.serverLog(), "claimed again") })

	s.run(call{args: []string{"log", "import", file, "--database-url", s.databaseURL, "--data", t.TempDir()}}).refused("FAILED_PRECONDITION", "an Interlock server")
}

func TestLandingsGoOnWhilePostgresConnectionsAreCut(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		changes := q.stream(4)

		q.do("resume")
		// Cutting at each ref that the remote gains strikes at every stage, and leaves room to go on in between.
		cutAt := "nothing yet"
		await(t, "every change to be pushed", func() bool {
			if refs := q.remote.Git("for-each-ref"); refs != cutAt {
				cutAt = refs
				s.cutConnections()
			}
			return len(q.pushedHeads()) == len(changes)
		})

		q.wantNothingLostOrRepeated(changes...)
	})
}
