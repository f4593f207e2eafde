package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// join starts another replica of a server, with an empty data folder and the server's keys.
func (s *server) join(flags ...string) *server {
	s.t.Helper()
	other := s.sibling(flags...)
	other.restart()
	return other
}

func (s *server) sibling(flags ...string) *server {
	other := &server{t: s.t, dir: s.t.TempDir(), databaseURL: s.databaseURL, eventstoreURL: s.eventstoreURL}
	other.flags = slices.Concat(s.flags, []string{"--keys", s.dataPath()}, flags)
	other.env = slices.Concat(s.env, []string{"INTERLOCK_DATA=" + other.dataPath()})
	must(s.t, os.MkdirAll(other.dataPath(), 0o700))
	writeFile(s.t, other.dataPath("admin.token"), s.token)
	s.t.Cleanup(other.finish)
	return other
}

// through is the queue as another replica serves it.
func (q *queue) through(s *server) *queue {
	other := *q
	other.server = s
	return &other
}

type owner struct {
	Replica, Site string
	Epoch         int
}

func (q *queue) owner() owner { return decode[struct{ Owner owner }](q.do("show")).Owner }

func (s *server) owns(q *queue) bool {
	return strings.HasPrefix(q.through(s).owner().Replica, strings.TrimSpace(readFile(s.t, s.dataPath("instance"))))
}

// withLongLease is for a story in which no lease may lapse, however busy the machine is.
var withLongLease = withFlags("--replica-lease", "20s")

// ownedBy makes the queue the server's, by way of its site.
func (q *queue) ownedBy(s *server, site string) {
	q.t.Helper()
	q.through(s).do("authority", site, "--reason", "for this story")
	await(q.t, "the site "+site+" to take the queue over", func() bool { return s.owns(q) })
}

func TestReplicasShareQueuesRunnersAndAnswers(t *testing.T) {
	onBothLogs(t, func(t *testing.T, first *server) {
		second := first.join("--runners", "2", "--site", "west")
		q := first.newQueue().through(second)
		equal(t, "the replicas", len(decode[[]struct{}](first.cli("replica", "list"))), 2)
		await(t, "the other replica's runner to be listed", func() bool { return len(decode[[]struct{}](first.cli("runner", "list"))) == 1 })

		q.propose("a", "b")
		q.through(first).wantLanded("a", "b")
		second.cli("projections", "replay")
		q.ownedBy(second, "west")
		q.propose("c")
		first.stop()

		q.wantLanded("a", "b", "c")
		equal(t, "the epoch", q.owner().Epoch, 2)
	}, withoutRunners, withLongLease)
}

func TestASuspendedOwnerCanNeitherLandNorAppendOnceItIsDeposed(t *testing.T) {
	t.Parallel()
	first, g := start(t, withGitWrapper, withFlags("--site", "east", "--replica-lease", "2s")), newGate(t)
	second := first.join("--site", "west")
	q := first.newQueue()
	first.interceptGit(landingPush, g.hold(":"))
	before := q.remote.Head()
	q.propose("doomed")
	g.awaitArrival()

	elsewhere := q.through(second)
	mentions(t, "the removal", elsewhere.do("remove", "doomed").stdout, `"pending": true`)
	must(t, first.current().command.Process.Signal(syscall.SIGSTOP))
	elsewhere.awaitItem("doomed", "CANCELLED")
	g.open()
	g.awaitEmpty()
	must(t, first.current().command.Process.Signal(syscall.SIGCONT))

	await(t, "the east to have the queue again", func() bool { return first.owns(q) && q.owner().Epoch >= 3 })
	equal(t, "the target", q.settle().Head, before)
	equal(t, "the target on the remote", q.remote.Head(), before)
	q.propose("next")
	q.wantLanded("next")
}

func TestAnotherSiteValidatesAndLandsOnlyOnceItHasTheAuthority(t *testing.T) {
	t.Parallel()
	east := start(t, withFlags("--site", "east"))
	west := east.join("--site", "west")
	q := east.newQueue().through(west)
	q.try("authority", "north", "--reason", "a slip").refused("FAILED_PRECONDITION", "no replica of the site north")
	before := q.remote.Head()
	east.kill()

	q.propose("a")
	q.awaitItem("a", "READY")
	state := q.settle()
	equal(t, "the target and the health", fmt.Sprint(q.remote.Head(), state.Health), fmt.Sprint(before, "DEGRADED"))
	mentions(t, "the doctor", q.try("doctor").exits(1).stdout, "interlock queue authority")

	q.ownedBy(west, "west")
	q.wantLanded("a")
	mentions(t, "the audit", west.cli("events", "--on", "authority.changed").stdout, "for this story")
}

func TestAReplicaThatIsCutOffFromTheLogGivesUpItsQueues(t *testing.T) {
	t.Parallel()
	store := esdbtest.Start(t)
	detour := store.Detour(t)
	east := start(t, withEventStore(store.URL()), withFlags("--replica-lease", "2s"))
	west := east.join("--site", "west", "--eventstore-url", detour.URL())
	q := east.newQueue()
	q.ownedBy(west, "west")

	detour.Cut()
	await(t, "the west not to be ready", func() bool { return !west.isReady() })
	await(t, "the east to take the queue over", func() bool { return east.owns(q) })
	q.propose("a")
	q.awaitItem("a", "READY")

	detour.Mend()
	q.wantLanded("a")
	await(t, "the west to be ready", west.isReady)
}

func TestAReplicaWithOtherKeysIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, withLongLease)

	s.run(call{args: append(s.serveArgs(), "--data", t.TempDir())}).refused("FAILED_PRECONDITION", "other keys", "--keys")

	other := s.join()
	other.run(call{args: []string{"secret", "rotate-key"}}).refused("FAILED_PRECONDITION", "2 replicas")
	other.stop()
	await(t, "the other replica to be gone", func() bool { return len(decode[[]struct{}](s.cli("replica", "list"))) == 1 })
	s.cli("secret", "rotate-key")
	other.restart()
	other.cli("queue", "list")
}

func TestAProposalIsCheckedByAReplicaThatDidNotMergeIt(t *testing.T) {
	t.Parallel()
	east := start(t, withoutRunners, withFlags("--site", "east"))
	q, _ := east.newQueueForProposals("test -e f/a.txt && test -e later.txt", "")
	head := q.branch("f/a")
	q.awaitProposal("f/a", head, "WAITING")
	later := q.remote.Commit("main", gittest.Files{"later.txt": "later"})
	await(t, "the target's move to be seen", func() bool { return q.state().Head == later })
	newer := q.remote.Commit("f/a", gittest.Files{"more.txt": "more"})
	q.awaitProposal("f/a", newer, "WAITING")

	east.join("--site", "west", "--runners", "1")

	q.awaitProposal("f/a", newer, "PASSED")
}
