package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/pgtest"
)

func (s *server) backUp(flags ...string) string {
	s.t.Helper()
	file := filepath.Join(s.dir, unique("backup"))
	s.cli(append([]string{"backup", file}, flags...)...)
	return file
}

func (s *server) storeFlags() []string {
	if s.eventstoreURL == "" {
		return []string{"--database-url", s.databaseURL}
	}
	return []string{"--database-url", s.databaseURL, "--eventstore-url", s.eventstoreURL}
}

// loseEverything leaves an empty database, an empty log and no data folder.
func (s *server) loseEverything() {
	s.t.Helper()
	if s.isRunning() {
		s.kill().awaitGone()
	}
	must(s.t, os.RemoveAll(s.dataPath()))
	if s.databaseURL = pgtest.URL(s.t); s.eventstoreURL != "" {
		s.eventstoreURL = esdbtest.Start(s.t).URL()
	}
}

func (s *server) tryRestore(file string, flags ...string) answer {
	s.t.Helper()
	return s.run(call{args: slices.Concat([]string{"restore", file}, s.storeFlags(), flags)})
}

func (s *server) recoverFrom(file string) {
	s.t.Helper()
	s.loseEverything()
	s.tryRestore(file).exits(0)
	s.restart()
}

func TestWhatLandedSinceABackupDoesNotLandAgain(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		strategy := map[bool]string{true: "squash", false: "rebase"}[s.eventstoreURL == ""]
		q := s.newQueueWithPolicy(externalPolicy, "--strategy", strategy)
		for _, name := range []string{"feature", "waiting", "unheard-of"} {
			q.branch(name)
		}
		q.remote.Commit("main", gittest.Files{"ahead.txt": "so that a rebase has to rewrite\n"})
		q.do("add", "feature", "waiting")
		q.awaitCandidate("feature")
		file := s.backUp()

		q.pass("feature")
		landed := q.remote.Head()
		q.do("hold", "waiting")
		q.do("add", "unheard-of")
		q.pass("unheard-of")
		q.remote.Commit("main", gittest.Files{"feature.txt": gittest.Deleted, "unheard-of.txt": gittest.Deleted})
		q.do("release", "waiting")
		lost := q.awaitCandidate("waiting")
		head := q.remote.Head()

		s.loseEverything()
		s.tryRestore(file).exits(0)
		must(t, os.Rename(q.remote.Path, q.remote.Path+".away"))
		s.restart()
		equal(t, "the state", q.state().OperationalState, "FROZEN")
		q.try("resume").refused("FAILED_PRECONDITION", "restored from a backup", "twice")
		must(t, os.Rename(q.remote.Path+".away", q.remote.Path))

		state := q.settle()
		equal(t, "the state once reconciled", state.OperationalState, "FROZEN")
		mentions(t, "the notices", strings.Join(state.Notices, "\n"), "interlock queue resume")
		q.awaitSetAside("feature", "CANCELLED", "ALREADY_LANDED", landed.Short())
		equal(t, "the permits from before", len(q.remote.Refs("refs/interlock/")), 0)
		equal(t, "the answer for a change that the backup never had", firstAdmission(q.try("add", "unheard-of")).Reason, "ALREADY_LANDED")
		for _, commit := range []string{string(landed), string(state.item("feature").Revision)} {
			s.run(call{args: []string{"audit", "lineage", q.name, commit}}).refused("FAILED_PRECONDITION", "after the backup")
		}
		mentions(t, "the audit report", s.run(call{args: []string{"audit", "report", q.name}}).stdout, "UNEXPLAINED", "after the backup")

		q.do("resume")
		fresh := q.awaitCandidate("waiting")
		if fresh.Attempt <= lost.Attempt || fresh.Commit == lost.Commit {
			t.Fatalf("the candidate %+v can be taken for the lost %+v", fresh, lost)
		}
		q.tryReport(lost, "ci", "pass").exits(1)
		q.pass("waiting")
		equal(t, "what the new head stands on", q.remote.Ref("main^"), head)
		s.cli("audit", "lineage", q.name, string(q.remote.Head()))
	})
}

func TestASubmissionThatWasOpenAtTheBackup(t *testing.T) {
	t.Parallel()
	for _, landed := range []bool{true, false} {
		t.Run(fmt.Sprint("landed=", landed), func(t *testing.T) {
			t.Parallel()
			s, push := start(t, withGitWrapper), newGate(t)
			s.interceptGit(landingPush, push.hold(map[bool]string{true: ":", false: "exit 1"}[landed]))
			q := s.newQueue("--strategy", "squash")
			q.propose("feature")
			push.awaitArrival()
			file := s.backUp()
			if !landed {
				s.kill()
			}
			if push.open(); landed {
				q.awaitItem("feature", "COMPLETED")
			}

			s.recoverFrom(file)
			equal(t, "the submission while frozen", q.settle().submissionStates(), []string{map[bool]string{true: "VERIFIED", false: "RECONCILED"}[landed]})
			equal(t, "the pushes while frozen", len(q.pushedHeads()), map[bool]int{true: 1}[landed])
			q.do("resume")
			q.wantLanded("feature")
		})
	}
}

func TestARestoreBringsBackWhatIsNotInTheLogAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	s := start(t, withLoopbackReceivers)
	q := s.newQueueWithPipelines(gittest.NewRemote(t), map[string]string{"release": "on: tag.created\ncommands: echo released $INTERLOCK_REF"})
	hook := s.subscribe(accepting, "--on", "tag.created", "--on", "queue.restored")
	release := func(tag string) client.PipelineRun {
		before := len(q.runs())
		q.remote.SetRef("refs/tags/"+tag, "main")
		hook.await(tag)
		await(t, "a run for "+tag, func() bool { return len(q.runs()) > before })
		return q.awaitPipeline("release", client.RunStatePassed)
	}
	first, auditKey := release("v1.0"), readFile(t, s.dataPath("audit.pub"))
	file := s.backUp(s.storeFlags()...)
	lost := release("v2.0")

	s.recoverFrom(file)
	hook.await("queue.restored")
	await(t, "a new survey", func() bool {
		return strings.Count(s.cli("events", "--on", "repository.surveyed").stdout, `"complete"`) == 2
	})
	equal(t, "whether a run's number is used again", release("v3.0").Number > lost.Number, true)
	equal(t, "the runs", len(q.runs()), 2)
	equal(t, "the messages", len(hook.messages()), 4)
	equal(t, "the output", q.printedBy(first), "released refs/tags/v1.0\n")
	equal(t, "the audit key", readFile(t, s.dataPath("audit.pub")), auditKey)
}

func TestARestoreThatCannotBeWholeChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, withEventStore(esdbtest.Start(t).URL()))
	s.run(call{args: []string{"secret", "set", "deploy"}, stdin: "hush"}).exits(0)
	file, key := s.backUp("--without-keys"), readFile(t, s.dataPath("secret.key"))
	q := s.newQueue()
	notes := filepath.Join(s.dir, "notes")
	writeFile(t, notes, "mine")
	s.run(call{args: []string{"backup", notes}}).refused("ALREADY_EXISTS", "not a backup")
	s.tryRestore(file).refused("FAILED_PRECONDITION", "another server")
	s.stop()
	s.tryRestore(file).refused("FAILED_PRECONDITION", "in use")

	must(t, os.RemoveAll(s.dataPath()))
	s.databaseURL = pgtest.URL(t)
	whole := readFile(t, file)
	writeFile(t, notes, whole[:len(whole)-1])
	s.tryRestore(notes).refused("FAILED_PRECONDITION", "damaged or cut off")
	s.tryRestore(file).refused("FAILED_PRECONDITION", "holds no keys")
	if _, err := os.Stat(s.dataPath()); err == nil {
		t.Fatal("a refused restore has made the data folder")
	}
	must(t, os.Mkdir(s.dataPath(), 0o700))
	writeFile(t, s.dataPath("secret.key"), key)
	s.tryRestore(file).refused("FAILED_PRECONDITION", "events that the backup lacks", "--keep-log")

	s.tryRestore(file, "--keep-log").exits(0)
	s.restart()
	equal(t, "the state of a queue that lost nothing", q.state().OperationalState, "ACTIVE")
	mentions(t, "the secrets", s.cli("secret", "list").stdout, "deploy")
}

func TestNoServerStartsOnHalfARestore(t *testing.T) {
	t.Parallel()
	s := start(t, withEventStore(esdbtest.Start(t).URL()))
	q := s.newQueue()
	file := s.backUp()
	s.loseEverything()
	obstacle := s.dataPath("audit.key")
	must(t, os.MkdirAll(obstacle, 0o700))
	s.tryRestore(file).exits(1)
	s.run(call{args: append(s.serveArgs(), "--data", filepath.Join(s.dir, "replica"))}).refused("FAILED_PRECONDITION", "has not ended")
	s.run(call{args: append([]string{"backup", file, "--without-keys"}, s.storeFlags()...)}).refused("FAILED_PRECONDITION", "has not ended")

	must(t, os.Remove(obstacle))
	s.run(call{args: []string{"restore", file, "--database-url", s.databaseURL}}).refused("FAILED_PRECONDITION", "name the same log")
	s.tryRestore(file).exits(0)
	s.restart()
	equal(t, "the state", q.state().OperationalState, "FROZEN")
}

func TestARestoreThatWasInterruptedCanStillKeepTheLog(t *testing.T) {
	t.Parallel()
	s := start(t, withEventStore(esdbtest.Start(t).URL()))
	file := s.backUp()
	q := s.newQueue()
	s.stop()
	must(t, os.RemoveAll(s.dataPath()))
	s.databaseURL = pgtest.URL(t)
	obstacle := s.dataPath("audit.key")
	must(t, os.MkdirAll(obstacle, 0o700))
	s.tryRestore(file, "--keep-log").exits(1)
	must(t, os.Remove(obstacle))
	// This is how it looks after a try without the flag that never reached the log.
	s.execute("UPDATE unfinished_restore SET has_log = false, keeps_log = false")

	s.tryRestore(file).refused("FAILED_PRECONDITION", "give --keep-log")
	s.tryRestore(file, "--keep-log").exits(0)
	s.restart()
	equal(t, "the state of a queue that lost nothing", q.state().OperationalState, "ACTIVE")
}
